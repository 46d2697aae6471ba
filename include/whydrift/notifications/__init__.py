"""What people are told of incidents and failed runs, and its delivery."""
