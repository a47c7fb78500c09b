"""A real Kubernetes cluster of two nodes, on this machine and cut off from it."""

from .cluster import Cluster
from .network import API_SERVER, NODES

__all__ = ["API_SERVER", "NODES", "Cluster"]
