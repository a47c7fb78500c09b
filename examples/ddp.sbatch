#!/bin/bash
#SBATCH --job-name=ddp
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --time=10

head_node=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)

# Debian's torchrun fails unless it is given --redirects and --tee.
srun torchrun --nnodes "$SLURM_NNODES" --nproc_per_node 1 --redirects 1 --tee 1 \
  --rdzv_id "$SLURM_JOB_ID" --rdzv_backend c10d \
  --rdzv_endpoint "$head_node:${DROVER_MASTER_PORT:-29500}" ddp.py
