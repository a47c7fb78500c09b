# A server's configuration. GPUs that the machine lacks are numbered placeholders, so this runs anywhere.
listen: 127.0.0.1:0           # any free port
pools:
  - name: old
    cpus: 8
    memory: 32Gi
    gpus: 4
    gpuModel: V100
    price: {gpuHour: 2}
    hardware: {gpuWatts: 300, carbonIntensity: 500}

  - name: new
    cpus: 8
    memory: 32Gi
    gpus: 2
    gpuModel: H100
    price: {gpuHour: 9}
    hardware: {gpuWatts: 700, carbonIntensity: 30}

licenses: {solver: 1}
