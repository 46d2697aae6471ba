name: loans
task: binary
source: log.parquet
timestamp: applied_at
prediction: points  # the reference shows that they are points, and that more is safer
target: defaulted
cutoff: 560
features: [utilisation, years_of_credit]
segments: [age_band]
metric: gini
alerts:
  - {psi: score, above: 0.25}
  - {metric: approval_ratio, below: 0.6, days: 3}
reference: {start: 2024-01-01, end: 2024-01-28}
