# A token of Drover's account, for a server outside the cluster. It lasts until this is deleted.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: drover-token
  namespace: drover
  annotations:
    kubernetes.io/service-account.name: drover
