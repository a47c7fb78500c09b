# Three pods in two roles. They ask for little, so that one small machine holds them.
name: roles
resources: {cpus: 0.25}
command: echo "Worker $DROVER_ROLE_INDEX reports to $DROVER_MASTER_ADDR:$DROVER_MASTER_PORT"
distributed:
  roles:
    - {name: chief, command: echo "The chief leads $DROVER_WORLD_SIZE pods"}
    - {name: worker, replicas: 2}
