# A Kubernetes Job of two pods, with its ConfigMap. It becomes an array of two runs.
apiVersion: v1
kind: ConfigMap
metadata:
  name: words
data:
  GREETING: Good morning
---
apiVersion: batch/v1
kind: Job
metadata:
  name: greet
spec:
  completions: 2
  parallelism: 2
  completionMode: Indexed
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: greet
          image: busybox
          command: [sh, -c, 'echo "$GREETING from pod $JOB_COMPLETION_INDEX"']
          envFrom:
            - configMapRef: {name: words}
