"""From an image to its strokes: ink, cloud, places, strokes."""
