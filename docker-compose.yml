# Redis and every service. docs/deploy.md says what to put in .env, and why the executor is set up as it is.
name: crewline

# A variable without a value is handed on from .env or the shell.
x-settings: &settings
  REDIS_URL: redis://:${REDIS_PASSWORD:?put a password of letters and digits in .env}@redis:6379
  CREWLINE_CONCURRENCY:
  CREWLINE_LOG_LEVEL:
  OTEL_EXPORTER_OTLP_ENDPOINT:
  OTEL_EXPORTER_OTLP_HEADERS:
  OTEL_EXPORTER_OTLP_PROTOCOL:
  OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT:
  OTEL_RESOURCE_ATTRIBUTES:
  OTEL_TRACES_SAMPLER:
  OTEL_TRACES_SAMPLER_ARG:

x-store: &store
  CREWLINE_STORE_URL:
  AWS_ACCESS_KEY_ID:
  AWS_ENDPOINT_URL:
  AWS_REGION:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  logging: { driver: local }

x-service: &service
  <<: *confined
  image: crewline
  # The images are built here. One of the same name in a registry is a stranger's.
  pull_policy: never
  depends_on:
    redis: { condition: service_healthy }
    store: { condition: service_healthy, required: false }
  networks: [default, state]
  extra_hosts: ['host.docker.internal:host-gateway']
  configs:
    - { source: crewline, target: /etc/crewline/crewline.yaml }
  tmpfs: [/tmp]
  # bash asks, since starting Node every few seconds would cost more than an idle service does.
  healthcheck:
    test:
      - CMD
      - bash
      - -c
      - exec 3<>/dev/tcp/127.0.0.1/9464 && printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3 && head -n1 <&3 | grep ' 200 '
    interval: 10s
    start_period: 5m
  # A service takes up to ten minutes to finish its steps.
  stop_grace_period: 610s

x-agent: &agent
  <<: *service
  environment:
    <<: *settings
    OPENAI_API_KEY:
    OPENAI_BASE_URL:
    OPENAI_MODEL:
    CREWLINE_MODEL_CLARIFIER:
    CREWLINE_MODEL_PRD:
    CREWLINE_MODEL_PLANNER:
    CREWLINE_MODEL_CODER:
    CREWLINE_MODEL_TESTER:
    CREWLINE_MODEL_ASSISTANT:
    CREWLINE_MODEL_TIMEOUT_SECONDS:
    CREWLINE_CONTEXT_TOKENS:
    CREWLINE_TOOL_CALLS:
    CREWLINE_RATE_LIMIT_RPM:
    CREWLINE_RATE_LIMIT_TPM:
    CREWLINE_RATE_LIMIT_WINDOW_SECONDS:

services:
  redis:
    <<: *confined
    image: redis:8
    user: redis
    # With appendfsync everysec, a kill can lose writes that Redis has answered.
    command: >-
      redis-server --appendonly yes --appendfsync always --maxmemory-policy noeviction
      --requirepass ${REDIS_PASSWORD}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    networks: [state]
    volumes: ['redis:/data']
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 2s
      start_period: 5m

  # With COMPOSE_PROFILES=s3: an S3 server with the bucket "crewline".
  store:
    <<: *confined
    profiles: [s3]
    image: minio/minio:RELEASE.2025-01-20T14-49-07Z
    entrypoint: [sh, -c, 'mkdir -p /data/crewline && exec minio server --quiet /data']
    environment:
      HOME: /tmp
      MINIO_BROWSER: 'off'
      MINIO_ROOT_PASSWORD: ${AWS_SECRET_ACCESS_KEY:-}
      MINIO_ROOT_USER: ${AWS_ACCESS_KEY_ID:-}
      MINIO_UPDATE: 'off'
    networks: [state]
    tmpfs: [/tmp]
    volumes: ['store:/data']
    healthcheck:
      test: [CMD, mc, ready, local]
      interval: 2s
      start_period: 5m

  gateway:
    <<: *service
    build: { context: ., dockerfile: deploy/Dockerfile, target: service }
    command: serve gateway
    ports: ['127.0.0.1:${CREWLINE_PORT:-4600}:4600']
    volumes: ['data:/data']
    environment:
      <<: [*settings, *store]
      CREWLINE_ACCESS_KEYS: ${CREWLINE_ACCESS_KEYS:?put admin:KEY in .env, with a long random key}
      CREWLINE_BUDGET_TOKENS:
      CREWLINE_MAX_OPEN_JOBS:
      CREWLINE_MAX_REQUESTS_PER_MINUTE:
      CREWLINE_WEBHOOK_SECRET:
      CREWLINE_WEBHOOK_ALLOW_PRIVATE:

  clarifier: { <<: *agent, command: serve clarifier }
  prd: { <<: *agent, command: serve prd }
  planner: { <<: *agent, command: serve planner }
  coder: { <<: *agent, command: serve coder }
  assistant: { <<: *agent, command: serve assistant }

  tool-executor:
    <<: *service
    image: crewline-executor
    build: { context: ., dockerfile: deploy/Dockerfile, target: executor }
    command: serve tool-executor
    volumes: ['data:/data']
    tmpfs: ['/tmp:exec']
    security_opt:
      - no-new-privileges:true
      - seccomp=deploy/executor-seccomp.json
      - systempaths=unconfined
      - apparmor=unconfined
    environment:
      <<: [*settings, *store]
      CREWLINE_SANDBOX_NETWORK:
      CREWLINE_MUTANT_SECONDS:

configs:
  crewline:
    file: ${CREWLINE_CONFIG:-deploy/crewline.yaml}

networks:
  state: { internal: true }

volumes:
  redis:
  data:
  store:
