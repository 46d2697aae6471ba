name: biopsies
task: projection
source: log.parquet
timestamp: measured_at
projection: {method: pca, components: 3}
features:
  numeric: [
    mean radius, mean texture, mean perimeter, mean area, mean smoothness,
    mean compactness, mean concavity, mean concave points, mean symmetry, mean fractal dimension,
    ]
reference: {start: 2024-01-01, end: 2024-01-28}
