"""Each night, for each model: did it get worse, why, and what to do."""
