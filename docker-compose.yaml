# Airflow and PostgreSQL on one machine. `make compose` writes the secrets to .env and starts it: docs/deployment.md.
name: whydrift

x-airflow: &airflow
  build: .
  env_file:
    # Also the place for the variables that monitor files use.
    - {path: .env, required: false}
  environment:
    AIRFLOW__CORE__EXECUTOR: LocalExecutor
    AIRFLOW__CORE__PARALLELISM: ${AIRFLOW_PARALLELISM:-4}
    AIRFLOW__CORE__LOAD_EXAMPLES: "false"
    AIRFLOW__CORE__DAGS_FOLDER: /opt/airflow/dags
    AIRFLOW__CORE__PLUGINS_FOLDER: /opt/airflow/plugins
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__CORE__FERNET_KEY: ${AIRFLOW_FERNET_KEY:?run make .env}
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /opt/airflow/passwords.json
    AIRFLOW__API__SECRET_KEY: ${AIRFLOW_SECRET_KEY:?run make .env}
    AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_JWT_SECRET:?run make .env}
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg://airflow:${POSTGRES_PASSWORD:?run make .env}@postgres:5432/airflow
    AIRFLOW_ADMIN_PASSWORD: ${AIRFLOW_ADMIN_PASSWORD:?run make .env}
    WHYDRIFT_WAREHOUSE: postgresql+psycopg://airflow:${POSTGRES_PASSWORD:?run make .env}@postgres:5432/whydrift
    WHYDRIFT_MONITORS: /opt/airflow/include/monitors
  volumes:
    - ./dags:/opt/airflow/dags:ro
    - ./plugins:/opt/airflow/plugins:ro
    - ./include:/opt/airflow/include:ro
    # Shared, so that the API server reads the tasks' logs with no log server.
    - logs:/opt/airflow/logs
  depends_on:
    init: {condition: service_completed_successfully}
  restart: unless-stopped

x-patience: &patience
  interval: 30s
  timeout: 30s
  retries: 5
  start_period: 90s

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make .env}
    configs:
      - {source: warehouse, target: /docker-entrypoint-initdb.d/warehouse.sql}
    volumes:
      - postgres:/var/lib/postgresql/data
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5432}:5432
    healthcheck:
      # Over TCP, which the server that runs the set-up scripts does not answer.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, airflow]
      interval: 5s
      retries: 24
    restart: unless-stopped

  init:
    <<: *airflow
    command: [airflow, db, migrate]
    depends_on:
      postgres: {condition: service_healthy}
    restart: "no"

  api-server:
    <<: *airflow
    command:
      - bash
      - -c
      - >-
        umask 077
        && printf '{"admin": "%s"}' "$$AIRFLOW_ADMIN_PASSWORD" > "$$AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE"
        && umask 002
        && exec airflow api-server
    ports:
      - 127.0.0.1:${AIRFLOW_PORT:-8080}:8080
    healthcheck:
      <<: *patience
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/api/v2/monitor/health"]

  scheduler:
    <<: *airflow
    command: [airflow, scheduler, --skip-serve-logs]
    healthcheck:
      <<: *patience
      test: [CMD, airflow, jobs, check, --job-type, SchedulerJob, --local]

  dag-processor:
    <<: *airflow
    command: [airflow, dag-processor]
    healthcheck:
      <<: *patience
      test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob, --local]

  triggerer:
    <<: *airflow
    command: [airflow, triggerer, --skip-serve-logs]
    healthcheck:
      <<: *patience
      test: [CMD, airflow, jobs, check, --job-type, TriggererJob, --local]

configs:
  warehouse:
    content: CREATE DATABASE whydrift;

volumes:
  logs:
  postgres:
