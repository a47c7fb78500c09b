#!/bin/bash
#SBATCH --job-name=allreduce
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8    ## one for each GPU
#SBATCH --cpus-per-task=4
#SBATCH --gres=gpu:8           ## on each node
#SBATCH --time=00:10:00

# From this directory:
#   mpicc allreduce.c -o allreduce
#   drover sbatch --account PROJECT --partition QUEUE allreduce.sbatch

srun --mpi=pmix ./allreduce
