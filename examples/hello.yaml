# drover run -f examples/hello.yaml
name: hello
command: |
  echo "Hello from workload $DROVER_ID on $NODE_NAME, as $(id -un)."
  for step in 1 2 3; do
    sleep 0.3
    echo "step $step of 3"
  done
timeLimit: 1m
