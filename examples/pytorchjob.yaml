# A Kubeflow PyTorchJob that needs no Kubeflow. Each rank adds its number to a sum that all then hold.
#
#   drover run -f pytorchjob.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: all-reduce
data:
  sum.py: |
    import torch
    import torch.distributed as dist

    dist.init_process_group("gloo")
    rank, size = dist.get_rank(), dist.get_world_size()
    total = torch.tensor([rank + 1])
    dist.all_reduce(total)
    print(f"rank {rank} of {size}: the sum is {total.item()}")
    dist.destroy_process_group()
---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: all-reduce
spec:
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      template: &pod
        spec:
          containers:
            - name: pytorch
              image: pytorch/pytorch
              command: [python3, /code/sum.py]
              resources:
                requests: {cpu: 1, memory: 1Gi}
              volumeMounts:
                - {name: code, mountPath: /code}
          volumes:
            - name: code
              configMap: {name: all-reduce}
    Worker:
      replicas: 1
      template: *pod
