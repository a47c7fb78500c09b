#!/bin/bash
#SBATCH --job-name=train
#SBATCH --cpus-per-task=1
#SBATCH --mem=2G
#SBATCH --time=30:00
#SBATCH --output=train-%j.out

# From this directory:
#   drover submit -f train.sbatch
#   drover logs -f train
#   drover stop train      # saves checkpoint.pt
#   drover resume train    # goes on from it

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
"${PYTHON:-python3}" train.py --epochs "${EPOCHS:-200}"
