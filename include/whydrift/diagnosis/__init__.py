"""Decide: which explanations the measurements bear out, and how they are worded."""
