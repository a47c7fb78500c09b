"""Shell sessions that must go the same way on Slurm and on Drover. README.md has their format."""
