features:
- income
- hours
- plan
name: churn
prediction: score
reference:
  end: 2024-01-14
  start: 2024-01-01
segments:
- plan
source:
  path: churn.parquet
target: churned
task: binary
timestamp: at
