"""A real Slurm cluster of two nodes, with accounting, on this machine and cut off from it."""

from lab_host import ENVIRONMENT, LAB, Host, Login

from .cluster import Cluster, require_slurm

__all__ = ["ENVIRONMENT", "LAB", "Cluster", "Host", "Login", "require_slurm"]
