"""How often whydrift names the planted cause, and how quiet it stays over time."""
