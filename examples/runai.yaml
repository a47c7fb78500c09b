# Run:ai's own kind, which needs no Run:ai. Add `gpu: {value: "1"}` for a GPU.
apiVersion: run.ai/v2alpha1
kind: TrainingWorkload
metadata:
  name: tune
spec:
  image: {value: busybox}
  command: {value: sh -c}
  arguments: {value: "'echo $RUNAI_JOB_NAME trains for $EPOCHS epochs'"}
  environment:
    items:
      EPOCHS: {value: "3"}
