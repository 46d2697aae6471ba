"""What follows a verdict: retraining requests, the tools that answer them, and notifications."""
