"""A clustering, from its logged ids."""
