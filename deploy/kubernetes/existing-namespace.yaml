# Lets a project use a namespace that Drover did not make:
#   kubectl apply --namespace NAME -f existing-namespace.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: drover
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: drover-project
subjects:
  - kind: ServiceAccount
    name: drover
    namespace: drover
