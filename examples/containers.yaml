# The init container runs first, and leaves a file on a volume that both mount.
name: containers
image: busybox
command: 'echo "The first container left: $(cat /shared/note)"'
volumes:
  - {name: shared}
mounts:
  - {volume: shared, path: /shared, readOnly: true}
containers:
  - name: first
    init: true
    command: echo a note > /shared/note
    mounts:
      - {volume: shared, path: /shared}
