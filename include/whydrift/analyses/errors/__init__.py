"""Where a model's errors lie: the error model, and the search for segments."""
