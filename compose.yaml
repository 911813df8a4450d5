# A hub and its PostgreSQL. Put a proxy with TLS before port 7412; docs/hub.md has the steps.

name: skillcell

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: hub
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to the output of `openssl rand -hex 24`}
    volumes:
      - database:/var/lib/postgresql
    networks: [database]
    healthcheck:
      # Over TCP, since at the first start a temporary server answers on the socket before the real one is up.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hub]
      interval: 2s
      timeout: 5s
      start_period: 60s

  hub:
    build: .
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      # Only these two containers are on the database's network, so it goes without TLS.
      SKILLCELL_DATABASE_URL: postgres://hub:${POSTGRES_PASSWORD}@postgres/hub?sslmode=disable
    command: [--listen, "0.0.0.0:7412", --insecure-http, --url, "${HUB_URL:-http://localhost:7412}"]
    ports:
      - 127.0.0.1:7412:7412
    networks: [default, database]
    cap_drop: [ALL]
    # It drains for 5 seconds, and then gives the requests under way 10 more.
    stop_grace_period: 20s

networks:
  database:
    internal: true

volumes:
  database:
