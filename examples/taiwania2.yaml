# A server's configuration, with the five queues of TWCC's Taiwania 2 over one of its nodes:
#   drover up --config examples/taiwania2.yaml
#   drover queue list
# Taiwania 2 also limits a user's jobs and GPUs over all queues; here each queue counts its own.
pools:
  - {name: v100, engine: local, cpus: 36, memory: 720Gi, gpus: 8, gpuModel: V100, gpuMemory: 32Gi}

queues:
  - name: gp1d
    maxTime: 24h
    priority: medium
    maxJobsPerUser: 20
    maxGpusPerUser: 40
    minGpus: 1
    maxCpusPerGpu: 4
    maxMemoryPerGpu: 90Gi
    defaultMemoryPerGpu: 90Gi

  - name: gp2d
    maxTime: 48h
    priority: medium
    maxJobsPerUser: 20
    maxGpusPerUser: 40
    minGpus: 1
    maxCpusPerGpu: 4
    maxMemoryPerGpu: 90Gi
    defaultMemoryPerGpu: 90Gi

  - name: gp4d
    maxTime: 96h
    priority: medium
    maxJobsPerUser: 20
    maxGpusPerUser: 40
    minGpus: 1
    maxCpusPerGpu: 4
    maxMemoryPerGpu: 90Gi
    defaultMemoryPerGpu: 90Gi

  - name: gtest
    maxTime: 30m
    priority: medium
    maxJobsPerUser: 5
    maxGpusPerUser: 40
    minGpus: 1
    maxCpusPerGpu: 4
    maxMemoryPerGpu: 90Gi
    defaultMemoryPerGpu: 90Gi

  - name: express
    projects: [industry]      # drover project create industry
    maxTime: 96h
    priority: high
    maxJobsPerUser: 20
    maxGpusPerUser: 256
    minGpus: 1
    maxCpusPerGpu: 4
    maxMemoryPerGpu: 90Gi
    defaultMemoryPerGpu: 90Gi
