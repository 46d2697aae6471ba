"""The models that several analyses share."""
