"""Requests for retraining, and the tools with which a job answers one."""
