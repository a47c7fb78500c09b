"""A real Slurm cluster of two nodes, with accounting, on this machine and cut off from it."""

from .cluster import Cluster, require_slurm
from .host import ENVIRONMENT, LAB, Host, Login

__all__ = ["ENVIRONMENT", "LAB", "Cluster", "Host", "Login", "require_slurm"]
