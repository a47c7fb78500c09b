# Drover's server, in the cluster whose work it runs. See docs/kubernetes-cluster.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rights
  - server.yaml
# No image is published: name the one that you built from the Containerfile.
images:
  - name: drover
    newName: registry.invalid/drover
    newTag: latest
# Its name has a digest, so a change restarts the server. Workloads run on meanwhile.
configMapGenerator:
  - name: drover
    namespace: drover
    files: [config.yaml]
