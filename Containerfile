# An image of Drover's server, with its console, for deploy/kubernetes:
#   ./dev build && podman build --tag REGISTRY/drover:VERSION .

# Its C library must be as new as that of the machine that built the program.
ARG BASE=docker.io/library/debian:13-slim
FROM $BASE

# They bring OpenSSL 3 and the time zones. Leave this empty for a base that has those.
ARG PACKAGES="ca-certificates tzdata"
RUN set -e; \
    if [ -n "$PACKAGES" ]; then \
      apt-get update; \
      DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $PACKAGES; \
      rm -rf /var/lib/apt/lists/*; \
    fi; \
    echo 'drover:x:10001:10001:Drover:/var/lib/drover:/bin/sh' >> /etc/passwd; \
    echo 'drover:x:10001:' >> /etc/group; \
    mkdir -p /var/lib/drover; \
    chown 10001:10001 /var/lib/drover

COPY build/drover /usr/local/bin/drover

# Beneath the top of the volume, which is root's and may hold lost+found.
ENV DROVER_HOME=/var/lib/drover/home
USER 10001:10001
WORKDIR /var/lib/drover
EXPOSE 7420
ENTRYPOINT ["/usr/local/bin/drover"]
CMD ["server"]
