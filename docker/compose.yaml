# Atelier on one machine, on its CPU. From the repository's root, with tokens in .env:
#   docker compose -f docker/compose.yaml up --build -d
name: atelier

services:
  atelier:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    env_file: ../.env
    environment:
      # These win over .env, whose folders are the host's and would put the data outside the volumes.
      ATELIER_DATA_DIR: /data
      ATELIER_MODELS_DIR: /models
    volumes:
      - data:/data
      - models:/models
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: local # rotates its files, which the default does not

volumes:
  data:
  models:
