"""The shipped checkpoints and their model cards."""
