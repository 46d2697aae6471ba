features:
- x
- z
- region
name: churn
notify: ${HOOK}
prediction: score
reference:
  end: 2024-01-14
  start: 2024-01-01
source: churn.parquet
target: label
task: binary
timestamp: at
