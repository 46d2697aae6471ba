name: demand
task: regression
source: log.parquet
timestamp: date  # the day that is forecast, so that all its horizons get their outcome together
prediction: {0.1: p10, 0.5: p50, 0.9: p90}  # or one column, for a point forecast
target: actual
series: series_id
horizon: horizon
features:
  numeric: [last_week]
  categorical: [promotion]
reference: {start: 2024-01-01, end: 2024-01-28}
