name: tickets
task: multiclass
source: log.parquet
timestamp: opened_at
prediction: predicted_queue
confidence: confidence  # optional
target: queue
features:
  numeric: [money_words, days_since_order]
  categorical: [channel]
reference: {start: 2024-01-01, end: 2024-01-28}
