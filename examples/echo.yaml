# Has a replica for each eight requests under way, and none after a minute with no request.
name: echo
type: inference
command: [python3, echo.py]
env: {VERSION: 1}
resources: {cpus: 0.5}
serving:
  minReplicas: 0
  maxReplicas: 2
  initialReplicas: 0
  metric: concurrency
  target: 8
