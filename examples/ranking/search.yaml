name: search
task: ranking
source: log.parquet
timestamp: searched_at
query: search_id
position: position  # the order that was served, which counts in place of the scores'
prediction: score
target: relevance
features:
  numeric: [text_match, popularity, price]
  categorical: [device]
segments: [device]
reference: {start: 2024-01-01, end: 2024-01-28}
