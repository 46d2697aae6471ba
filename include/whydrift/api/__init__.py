"""The Python functions that `whydrift` exports: nights, retraining, and comparisons of two frames."""
