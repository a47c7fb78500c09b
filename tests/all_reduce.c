// Each rank adds its number to a sum, and says where it ran. With an argument, rank 1 fails
// instead.

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char** argv) {
  int rank, size, sum;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (argc > 1 && rank == 1) {
    if (strcmp(argv[1], "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 7);
    _Exit(9);
  }
  int own = rank + 1;
  MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

  char pod[4096] = "";
  // Variables may have been handed down from another pod; the runner above this process cannot be.
  FILE* walk = popen(
      "p=$PPID; until [ $p = 1 ] || [ $(cat /proc/$p/comm) = pod-runner ]; do"
      " p=$(awk '/^PPid/ {print $2}' /proc/$p/status); done; printf $p",
      "r");
  if (walk == NULL || fgets(pod, sizeof pod, walk) == NULL) return 1;
  pclose(walk);
  char host[MPI_MAX_PROCESSOR_NAME];
  int length;
  MPI_Get_processor_name(host, &length);
  printf("rank=%d size=%d sum=%d gpus=%s runner=%s host=%s\n", rank, size, sum,
         getenv("CUDA_VISIBLE_DEVICES"), pod, host);
  MPI_Finalize();
  return 0;
}
