# With `resources: {gpus: 1}`, `docker run --gpus all` would pass in that GPU and no other.
name: ngc
software: ngc-catalog
command: |
  docker run --rm nvcr.io/nvidia/cuda:12.4.1-base-ubuntu22.04 echo Hello from inside the image
