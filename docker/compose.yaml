# Three demos and a Prometheus that finds them by DNS. From the top of the repository:
#   docker compose -f docker/compose.yaml up --build
name: observatory

services:
  demo:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    # Only this network and the host's loopback reach the port.
    command: ["--allow-anonymous", "--threads", "1"]
    deploy:
      replicas: 3
    ports:
      - "127.0.0.1::9464"
    read_only: true
    cap_drop: [ALL]

  prometheus:
    image: prom/prometheus:v2.42.0
    depends_on: [demo]
    ports:
      - "127.0.0.1:9090:9090"
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./rules.yml:/etc/prometheus/rules.yml:ro
