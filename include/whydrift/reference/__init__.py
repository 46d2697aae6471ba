"""Fit: what is learnt from the reference before any day is analysed. The pipeline stores it."""
