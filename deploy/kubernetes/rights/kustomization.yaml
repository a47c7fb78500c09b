# Drover's account and rights. A server outside the cluster needs only these, and ../token.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - account.yaml
  - policy.yaml
  - roles.yaml
