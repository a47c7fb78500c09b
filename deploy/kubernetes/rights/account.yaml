# Its name does not begin with the projects' prefix, so Drover has no rights in it.
apiVersion: v1
kind: Namespace
metadata:
  name: drover
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: drover
  namespace: drover
