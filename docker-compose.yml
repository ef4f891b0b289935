# aeb on a server. docs/reference/servers.md explains it; .env.example lists its settings.
name: aeb

x-service: &service
  restart: unless-stopped
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: "3" }

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 12
  start_period: 60s

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: aeb
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?Set S3_SECRET_KEY in .env, to the output of openssl rand -hex 24}

x-password: &password ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env, to the output of openssl rand -hex 24}

x-worker-environment: &worker-environment
  <<: *s3-keys
  TEMPORAL_ADDRESS: temporal:7233
  DATABASE_URL: postgres://aeb:${POSTGRES_PASSWORD}@postgres:5432/aeb
  AEB_ARTIFACTS: s3://aeb/artifacts
  AWS_ENDPOINT_URL: http://s3:8333
  AEB_DRAIN_SECONDS: "20"
  AEB_PROCESSES: ${AEB_PROCESSES:-}
  AEB_WEBHOOK_URL: ${AEB_WEBHOOK_URL:-}

x-worker: &worker
  <<: *service
  build: { context: ., target: worker }
  # Reaps the trainer's child processes.
  init: true
  # The drain, then time for a checkpoint.
  stop_grace_period: 40s
  depends_on:
    postgres: { condition: service_healthy }
    temporal-namespace: { condition: service_completed_successfully }
    s3-bucket: { condition: service_completed_successfully }

services:
  postgres:
    <<: *service
    image: postgres:16.10-alpine
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: aeb
      POSTGRES_PASSWORD: *password
    ports: ["${AEB_BIND_IP:-127.0.0.1}:5432:5432"]
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      <<: *health
      # Over TCP, which the image's first, temporary server does not answer.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, aeb]

  temporal-schema:
    image: temporalio/admin-tools:1.31.0
    entrypoint: [/bin/sh, /deploy/temporal-schema.sh]
    environment:
      SQL_PASSWORD: *password
    volumes: [./deploy:/deploy:ro]
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    <<: *service
    image: temporalio/server:1.31.0
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: aeb
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /deploy/temporal-dynamic.yaml
    # It has no login, so it has a variable of its own.
    ports: ["${TEMPORAL_BIND_IP:-127.0.0.1}:7233:7233"]
    volumes: [./deploy:/deploy:ro]
    healthcheck:
      <<: *health
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
    depends_on:
      temporal-schema: { condition: service_completed_successfully }

  temporal-namespace:
    image: temporalio/admin-tools:1.31.0
    entrypoint: [/bin/sh, /deploy/temporal-namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    volumes: [./deploy:/deploy:ro]
    depends_on:
      temporal: { condition: service_healthy }

  temporal-ui:
    <<: *service
    image: temporalio/ui:2.49.1
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ["127.0.0.1:8233:8080"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/"]
    depends_on:
      temporal: { condition: service_healthy }

  s3:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    # Only the S3 gateway checks keys, so the other parts listen on the container's loopback alone.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment: *s3-keys
    ports: ["${AEB_BIND_IP:-127.0.0.1}:8333:8333"]
    volumes: [s3:/data]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  s3-bucket:
    image: chrislusf/seaweedfs:4.18
    entrypoint: [/bin/sh, /deploy/s3-bucket.sh, "127.0.0.1:9333", aeb]
    network_mode: service:s3
    volumes: [./deploy:/deploy:ro]
    depends_on:
      s3: { condition: service_healthy }

  evaluate:
    <<: *worker
    environment:
      <<: *worker-environment
      AEB_QUEUES: evaluate
    deploy:
      replicas: ${AEB_EVALUATORS:-1}

  train-cpu:
    <<: *worker
    profiles: [cpu]
    environment:
      <<: *worker-environment
      AEB_QUEUES: train
    # Checkpoints and the installed Python outlive the container.
    volumes: [train-cpu:/var/lib/aeb]

  train-gpu:
    <<: *worker
    profiles: [gpu]
    build: { context: ., target: gpu-trainer }
    environment:
      <<: *worker-environment
      AEB_QUEUES: train
      AEB_TRAIN_DEVICE: cuda
    volumes: [train-gpu:/var/lib/aeb]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

volumes:
  postgres:
  s3:
  train-cpu:
  train-gpu:
