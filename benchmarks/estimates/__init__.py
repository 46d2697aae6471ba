"""How near the estimate of AUC comes to the truth, beside NannyML's: `python -m benchmarks.estimates`."""
