#!/bin/bash
#SBATCH --job-name=steps
#SBATCH --ntasks=2
#SBATCH --time=5
#SBATCH --output=steps.out

# shellcheck disable=SC2016  # Each task expands its own variables.
srun sh -c 'echo "Task $SLURM_PROCID of $SLURM_NTASKS"'
