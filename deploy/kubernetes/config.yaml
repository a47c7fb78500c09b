# The server's configuration. docs/reference/configuration.md has all the keys.
listen: 0.0.0.0:7420
publicUrl: https://drover.drover.svc:7420  # Where people reach it; links begin with this.
tls:
  certificate: /etc/drover-tls/tls.crt
  key: /etc/drover-tls/tls.key
pools:
  - name: cluster
    engine: kubernetes
    # mode: shared            # If the cluster scales itself.
    # storageClass: standard  # Without one, a working directory ends with its pod.
