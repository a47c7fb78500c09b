# What Drover may do in the whole cluster. policy.yaml confines the last three rules.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drover
rules:
  # To see what is free, and what becomes of its work.
  - apiGroups: [""]
    resources: [nodes, pods, events]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, watch]
  # For drover doctor.
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [get]
  # To make a project's namespace, and give itself drover-project there.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, create, patch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [create]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [drover-project]
    verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drover
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: drover
subjects:
  - kind: ServiceAccount
    name: drover
    namespace: drover
---
# What Drover may do in a project's namespace. It is only ever bound there.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drover-project
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, create, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, create, delete]
  - apiGroups: [""]
    resources: [configmaps, secrets, services, persistentvolumeclaims, pods]
    verbs: [get, list, create, delete]
  # To let a pod go to its node, and to end it.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # A WebSocket begins as a GET, and Kubernetes 1.35 and later ask for create as well.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
