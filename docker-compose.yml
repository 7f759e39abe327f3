# The whole stack on a CPU: `make .env`, then `docker compose up`. See docs/deployment.md.
name: framescout

x-framescout: &framescout
  build:
    context: .
    target: cpu
    args:
      EXTRA: ${EXTRA:-}
  # Any other FRAMESCOUT_* setting goes in .env.
  env_file:
    - path: .env
      required: false
  environment:
    FRAMESCOUT_API_KEY: ${FRAMESCOUT_API_KEY:?run `make .env` to generate the secrets}
    FRAMESCOUT_DATABASE_URL: postgresql://framescout@postgres:5432/framescout
    PGPASSWORD: &postgres-password ${POSTGRES_PASSWORD:?run `make .env` to generate the secrets}
    FRAMESCOUT_REDIS_URL: redis://:${REDIS_PASSWORD:?run `make .env` to generate the secrets}@redis:6379/0
    FRAMESCOUT_STORAGE_URL: s3://framescout
    AWS_ENDPOINT: http://s3:8333
    AWS_ALLOW_HTTP: "true"
    AWS_ACCESS_KEY_ID: framescout
    AWS_SECRET_ACCESS_KEY: &s3-secret-key ${S3_SECRET_KEY:?run `make .env` to generate the secrets}
    FRAMESCOUT_RETRIEVAL_URL: http://retrieval:8001
    FRAMESCOUT_KEYFRAMES_URL: http://keyframes:8002
    FRAMESCOUT_RUN_JOBS: "false"
  depends_on:
    migrate:
      condition: service_completed_successfully
    s3:
      condition: service_healthy
  volumes:
    - models:/models
  read_only: true
  tmpfs:
    - /tmp
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true
  restart: unless-stopped
  stop_grace_period: 45s

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 6
  start_period: 10m

services:
  gateway:
    <<: *framescout
    build:
      context: .
      target: gateway
    command: [serve, gateway]
    volumes: []
    ports:
      - ${PUBLISH:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:8000/readyz"]

  retrieval:
    <<: *framescout
    command: [serve, retrieval]
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:8001/readyz"]

  keyframes:
    <<: *framescout
    command: [serve, keyframes]
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:8002/readyz"]

  worker:
    <<: *framescout
    command: [serve, worker]
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:8003/readyz"]

  migrate:
    <<: *framescout
    command: [migrate]
    depends_on:
      postgres:
        condition: service_healthy
    restart: "no"

  postgres:
    image: postgres:18-alpine
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: framescout
      POSTGRES_PASSWORD: *postgres-password
    volumes:
      - postgres:/var/lib/postgresql
    shm_size: 256mb
    restart: unless-stopped
    healthcheck:
      <<: *health
      # Over TCP, because the server that the first start runs for set-up answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=framescout]

  # Only a cache, so it keeps nothing on disk and nothing waits for it.
  redis:
    image: redis:8-alpine
    command:
      - redis-server
      - --requirepass
      - &redis-password ${REDIS_PASSWORD:?run `make .env` to generate the secrets}
      - --save
      - ""
      - --maxmemory
      - 256mb
      - --maxmemory-policy
      - allkeys-lru
    environment:
      REDISCLI_AUTH: *redis-password
    restart: unless-stopped
    healthcheck:
      <<: *health
      test: [CMD, redis-cli, -e, ping]

  s3:
    image: chrislusf/seaweedfs:4.18
    command:
      - server
      - -s3
      - -dir=/data
      # The master, the volumes and the filer ask for no key, so they listen only inside the container.
      - -ip=127.0.0.1
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
    environment:
      AWS_ACCESS_KEY_ID: framescout
      AWS_SECRET_ACCESS_KEY: *s3-secret-key
    volumes:
      - s3:/data
    restart: unless-stopped
    stop_grace_period: 45s
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

volumes:
  models:
  postgres:
  s3:
