// Submits COUNT jobs to Slurm through its library, from CLIENTS processes, and prints how many
// seconds that took. Each job has this process's environment, and its own number in NUMBER.

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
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

static int submit(int number) {
  char text[16];
  snprintf(text, sizeof text, "%d", number);
  setenv("NUMBER", text, 1);

  job_desc_msg_t job;
  slurm_init_job_desc_msg(&job);
  job.name = "waiting";
  job.script = "#!/bin/sh\ntrue\n";
  job.work_dir = "/";
  job.std_out = "/dev/null";
  job.user_id = getuid();
  job.group_id = getgid();
  job.environment = environ;
  while (environ[job.env_size] != NULL) ++job.env_size;

  submit_response_msg_t* reply = NULL;
  if (slurm_submit_batch_job(&job, &reply) != SLURM_SUCCESS) {
    slurm_perror("could not submit");
    return 0;
  }
  slurm_free_submit_response_response_msg(reply);
  return 1;
}

static int run_client(int first, int step, int count) {
  slurm_init(NULL);
  for (int number = first; number < count; number += step) {
    if (!submit(number)) return 1;
  }
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fputs("usage: slurm_submit COUNT CLIENTS\n", stderr);
    return 2;
  }
  const int count = atoi(argv[1]);
  const int clients = atoi(argv[2]);
  const double began = now();
  for (int client = 0; client < clients; ++client) {
    if (fork() == 0) _exit(run_client(client, clients, count));
  }
  for (int client = 0; client < clients; ++client) {
    int status = 0;
    if (wait(&status) < 0 || status != 0) return 1;
  }
  printf("%f\n", now() - began);
  return 0;
}
