"""The photo index, and queries on it."""
