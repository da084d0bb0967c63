# Atelier on one machine, on its CPU. From the repository's root, with tokens in .env:
#   docker compose -f docker/compose.yaml up --build -d
name: atelier

x-half: &half
  env_file: ../.env
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # rotates its files, which the default does not

# These win over .env, whose folders are the host's and would put the data outside the volumes.
x-folders: &folders
  ATELIER_DATA_DIR: /data
  ATELIER_MODELS_DIR: /models

services:
  bot:
    <<: *half
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: bot
    environment: *folders
    volumes:
      - data:/data

  worker:
    <<: *half
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: worker
    environment:
      <<: *folders
      # The worker decodes strangers' pictures, so it is given no token.
      ATELIER_DISCORD_TOKEN: ""
      ATELIER_SLACK_BOT_TOKEN: ""
      ATELIER_SLACK_APP_TOKEN: ""
    volumes:
      - data:/data
      - models:/models

volumes:
  data:
  models:
