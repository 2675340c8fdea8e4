# docs/deployment.md says how to start this. It needs two passwords in a file named .env.
name: skysift

x-skysift: &skysift
  build: .
  init: true
  restart: unless-stopped
  environment:
    SKYSIFT_DATABASE_URL: postgresql://skysift:${POSTGRES_PASSWORD:?Set it in .env}@database/skysift
    SKYSIFT_BROKER_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@broker/0
    # Passed on only if they are set.
    SKYSIFT_PUBLIC_URL:
    SKYSIFT_PROBE:
    SKYSIFT_WEIGHTS_DIR:
    SKYSIFT_CAP_SENDER:
    SKYSIFT_MAP_TILES:
    SKYSIFT_MAP_CREDIT:
  volumes:
    - data:/data
    - cache:/home/skysift/.cache
  depends_on:
    database: {condition: service_healthy}
    broker: {condition: service_healthy}
  healthcheck:
    test: [CMD, skysift, status, --here]
    interval: 60s
    timeout: 30s
    start_period: 120s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  web:
    <<: *skysift
    command: [run_web, --host, 0.0.0.0, --port, "8000"]
    # CAP messages name their sender after it, so it must outlast the container.
    hostname: web.skysift
    # For the HTTPS proxy on this machine, and nobody else.
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
      interval: 15s
      start_period: 120s

  scheduler:
    <<: *skysift
    command: [run_scheduler]

  worker-short:
    <<: *skysift
    command: [run_worker, short]

  worker-background:
    <<: *skysift
    command: [run_worker, background]

  worker-long:
    <<: *skysift
    command: [run_worker, long]
    # PyTorch's loaders pass batches through shared memory.
    shm_size: 2gb

  worker-gpu:
    <<: *skysift
    profiles: [gpu]
    command: [run_worker, long]
    shm_size: 2gb
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu, compute, utility]}]

  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: skysift
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    shm_size: 256mb
    healthcheck:
      # Over TCP, as the server that runs while the image sets itself up listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, skysift]
      interval: 5s
      retries: 12

  broker:
    image: redis:7.0
    restart: unless-stopped
    # Nothing is saved: the job table is the truth, and lost messages are sent again.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      retries: 12

volumes:
  data:
  cache:
  database:
