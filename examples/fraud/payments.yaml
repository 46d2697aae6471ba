name: payments
task: binary
source: log.parquet
timestamp: paid_at
id: payment_id
prediction: score
target: fraud
labels:
  source: chargebacks.parquet
  timestamp: reported_at
  wait_days: 30
  absent_means: 0  # no chargeback in 30 days: the payment was good
  exclude: {decision: blocked}  # nobody will ever know
features:
  numeric: [velocity, account_age]
  categorical: [country, channel]
reference: {start: 2024-01-01, end: 2024-01-28}
