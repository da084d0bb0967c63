# Adds an NVIDIA GPU. The host needs the driver and the NVIDIA Container Toolkit.
#   docker compose -f docker/compose.yaml -f docker/compose.gpu.yaml up --build -d
services:
  worker:
    build:
      args:
        TORCH_BACKEND: cu130
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
