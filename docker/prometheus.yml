global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - rules.yml

scrape_configs:
  - job_name: demo
    # Compose's DNS answers a service's name with the address of each replica.
    dns_sd_configs:
      - names: [demo]
        type: A
        port: 9464
        refresh_interval: 5s
