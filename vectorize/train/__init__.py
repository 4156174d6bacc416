"""Data sets, the one training loop, and evaluation."""
