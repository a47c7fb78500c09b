// Preloaded, this steps one process's wall clock by the seconds in the file STAND_IN_CLOCK, which
// holds one native 64-bit number and may be changed in place.

#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t* step;

__attribute__((constructor)) static void map_step(void) {
  const int file = open(getenv("STAND_IN_CLOCK"), O_RDONLY);
  void* mapped = mmap(NULL, sizeof *step, PROT_READ, MAP_SHARED, file, 0);
  if (mapped != MAP_FAILED) step = mapped;
  close(file);
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  const int status = syscall(SYS_clock_gettime, clock, time);
  if (status == 0 && clock == CLOCK_REALTIME && step != NULL) time->tv_sec += *step;
  return status;
}
