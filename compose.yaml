# Spendgate with PostgreSQL, Redis and a worker. docs/containers.md explains it.
name: spendgate

x-spendgate: &spendgate
  build: .
  init: true
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgres://spendgate@%2Frun%2Fpostgresql/spendgate
    REDIS_URL: redis://redis:6379
    SPENDGATE_URL: ${SPENDGATE_URL:-http://127.0.0.1:8000}
  volumes:
    # The server and the worker share the secret key that is generated here.
    - data:/data
    - postgres-socket:/run/postgresql
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  server:
    <<: *spendgate
    ports:
      - 127.0.0.1:8000:8000
    # Open calls get 20 s to finish.
    stop_grace_period: 30s
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.urlopen("http://127.0.0.1:8000/healthz")
      interval: 10s
      start_period: 60s

  worker:
    <<: *spendgate
    command: [spendgate, worker]

  postgres:
    image: postgres:17
    restart: unless-stopped
    # Whoever reaches the database can lift any limit. With no network, only the containers that
    # mount its socket can, so it needs no password.
    network_mode: none
    environment:
      POSTGRES_USER: spendgate
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - postgres:/var/lib/postgresql/data
      - postgres-socket:/var/run/postgresql
    healthcheck:
      # By TCP, because the image's first start briefly runs a server that has only the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, spendgate]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # It only prompts the worker, so nothing in it needs saving.
    command: [redis-server, --save, ""]

volumes:
  data:
  postgres:
  postgres-socket:
