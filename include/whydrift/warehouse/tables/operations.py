"""Retraining requests and notifications."""
