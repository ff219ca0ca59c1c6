# PostgreSQL, three nodes and a load balancer. Only the load balancer has a published port.

x-dormouse: &dormouse
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  volumes:
    - secrets:/run/secrets:ro
    - compiled:/home/dormouse/.cache
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-store: &store
  DORMOUSE_STORE: postgres://dormouse@postgres/dormouse?sslmode=disable
  PGPASSFILE: /run/secrets/pgpass

x-settings: &settings
  <<: *store
  DORMOUSE_LOG_FORMAT: json
  # The nodes share one machine, so none of them may take the default, which is half of it.
  DORMOUSE_MEMORY_BUDGET: ${DORMOUSE_MEMORY_BUDGET:-2GiB}

x-node: &node
  <<: *dormouse
  environment: *settings
  depends_on:
    postgres: { condition: service_healthy }
  healthcheck:
    test: [CMD, dormouse, health, --addr, "127.0.0.1:6420"]
    interval: 2s
    timeout: 2s
    start_period: 1m
  # Time to checkpoint every VM.
  stop_grace_period: 90s
  restart: unless-stopped

services:
  password:
    image: postgres:17-bookworm
    entrypoint: [sh, /make-password, /run/secrets]
    volumes:
      - ./make-password:/make-password:ro
      - secrets:/run/secrets
    network_mode: none

  postgres:
    image: postgres:17-bookworm
    environment:
      POSTGRES_USER: dormouse
      POSTGRES_PASSWORD_FILE: /run/secrets/password
    volumes:
      - secrets:/run/secrets:ro
      - store:/var/lib/postgresql/data
    depends_on:
      password: { condition: service_completed_successfully }
    healthcheck:
      # Over TCP, which the server that runs during initialisation does not listen on.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, dormouse]
      interval: 2s
      start_period: 1m
    shm_size: 256m
    restart: unless-stopped

  node1:
    <<: *node
    command: [serve, --node-name, node1, --advertise, "node1:6421"]
  node2:
    <<: *node
    command: [serve, --node-name, node2, --advertise, "node2:6421"]
  node3:
    <<: *node
    command: [serve, --node-name, node3, --advertise, "node3:6421"]

  balancer:
    image: haproxy:3.2
    environment:
      LISTEN: ":6420"
      NODE1: node1:6420
      NODE2: node2:6420
      NODE3: node3:6420
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    ports:
      - 127.0.0.1:6420:6420
    depends_on:
      # `up --wait` takes a service that has exited for a failure, unless another waits for just that.
      link: { condition: service_completed_successfully }
    # Its default signal waits for terminals to close.
    stop_signal: SIGTERM
    restart: unless-stopped

  link:
    <<: *dormouse
    command: [link, --url, "http://127.0.0.1:6420"]
    environment: *store
    depends_on:
      node1: { condition: service_healthy }
      node2: { condition: service_healthy }
      node3: { condition: service_healthy }

volumes:
  compiled:
  secrets:
  store:
