"""The cluster's addresses. None of them is known outside its namespaces."""

ADDRESSES = {"head": "10.0.0.10", "node-1": "10.0.0.1", "node-2": "10.0.0.2"}
HEAD, *NODES = ADDRESSES
API_SERVER = f"https://{ADDRESSES[HEAD]}:6443"

PODS = "10.1.0.0/16"
PODS_OF = {name: f"10.1.{number}.0/24" for number, name in enumerate(NODES, 1)}
SERVICES = "10.2.0.0/16"
API_SERVICE = "10.2.0.1"
