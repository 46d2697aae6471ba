name: card_payments
task: binary
source: log.parquet
timestamp: paid_at
prediction: score
target: fraud
weight: sampling_weight
threshold: 0.2
cost: {false_negative: amount, false_positive: 5}  # a missed fraud loses its amount, and a review costs 5
metrics: [recall@1%]
features: [velocity, account_age]
reference: {start: 2024-01-01, end: 2024-01-28}
