# Adds NVIDIA GPUs: `docker compose -f docker-compose.yml -f docker-compose.gpu.yml up --build`.

x-gpu: &gpu
  build: &cuda
    target: cuda
  deploy:
    resources:
      reservations:
        devices:
          - driver: nvidia
            count: 1
            capabilities: [gpu]

services:
  retrieval: *gpu
  keyframes: *gpu
  worker: *gpu
  # It needs no GPU, but this way the CPU image is not built as well.
  migrate:
    build: *cuda
