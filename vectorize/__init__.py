"""Turn a drawing into the pen strokes that made it."""
