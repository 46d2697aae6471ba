FROM apache/airflow:slim-3.3.2-python3.11

USER root
# LightGBM's wheel needs OpenMP.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*

USER airflow
COPY requirements.txt /tmp/
RUN pip install --no-cache-dir --requirement /tmp/requirements.txt
COPY --chown=airflow:root . /tmp/whydrift
RUN pip install --no-cache-dir --no-deps /tmp/whydrift
