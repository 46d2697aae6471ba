"""Benchmarks of speed and memory. `python -m benchmarks.speed --help` lists them."""
