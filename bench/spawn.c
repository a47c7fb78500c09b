// The machine's bare spawn rate: starts PROGRAM COUNT times, PARALLEL at a time, and prints how
// many seconds that took. Each lane is a process of its own, since posix_spawn blocks its caller
// until the child has called exec.

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char** environ;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int a_child_succeeds(void) {
  int status = 0;
  return wait(&status) > 0 && status == 0;
}

static int run_lane(char* program, int count) {
  char* arguments[] = {program, NULL};
  for (int done = 0; done < count; ++done) {
    pid_t child = 0;
    if (posix_spawn(&child, program, NULL, NULL, arguments, environ) != 0 || !a_child_succeeds()) {
      return 1;
    }
  }
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 4) {
    fputs("usage: spawn PROGRAM COUNT PARALLEL\n", stderr);
    return 2;
  }
  const int count = atoi(argv[2]);
  const int lanes = atoi(argv[3]);
  const double began = now();
  for (int lane = 0; lane < lanes; ++lane) {
    if (fork() == 0) {
      _exit(run_lane(argv[1], count / lanes + (lane < count % lanes)));
    }
  }
  for (int lane = 0; lane < lanes; ++lane) {
    if (!a_child_succeeds()) {
      fprintf(stderr, "could not run %s\n", argv[1]);
      return 1;
    }
  }
  printf("%f\n", now() - began);
  return 0;
}
