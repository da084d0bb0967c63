# Adds PostgreSQL, an S3 service and a second worker. Put POSTGRES_PASSWORD and ATELIER_S3_SECRET_KEY in .env, then:
#   docker compose --env-file .env -f docker/compose.yaml -f docker/compose.cluster.yaml up --build -d
x-member: &member
  environment:
    # The password is a variable of its own, so that it needs no escaping.
    ATELIER_DATABASE_URL: postgresql://atelier@postgres/atelier
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?put a long random one in .env}
    ATELIER_S3_BUCKET: atelier
    ATELIER_S3_ENDPOINT: http://s3:8333
    ATELIER_S3_REGION: us-east-1
    ATELIER_S3_ACCESS_KEY: atelier
    ATELIER_S3_SECRET_KEY: &secret ${ATELIER_S3_SECRET_KEY:?put a long random one in .env}
  depends_on:
    postgres:
      condition: service_healthy
    s3:
      condition: service_healthy

x-server: &server
  restart: unless-stopped
  logging:
    driver: local

services:
  bot: *member

  worker:
    <<: *member
    deploy:
      replicas: ${WORKERS:-2}

  postgres:
    <<: *server
    image: postgres:18
    environment:
      POSTGRES_USER: atelier
      POSTGRES_PASSWORD: *password
    ports:
      - ${CLUSTER_ADDRESS:-127.0.0.1}:5432:5432
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the server that first sets up the database listens on a socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=atelier]
      interval: 5s
      start_period: 60s

  s3:
    <<: *server
    image: chrislusf/seaweedfs:4.18
    # Only the S3 port checks keys, so SeaweedFS's other parts stay on loopback. The first upload makes the bucket.
    command: >-
      server -dir=/data -ip=127.0.0.1 -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0 -volume.max=0
      -master.volumeSizeLimitMB=1024 -master.volumePreallocate=false -master.telemetry=false
    environment:
      AWS_ACCESS_KEY_ID: atelier
      AWS_SECRET_ACCESS_KEY: *secret
    ports:
      - ${CLUSTER_ADDRESS:-127.0.0.1}:8333:8333
    volumes:
      - s3:/data
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 60s

volumes:
  postgres:
  s3:
