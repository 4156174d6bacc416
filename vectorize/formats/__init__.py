"""Images, sketch files and checkpoints in; SVG and JSON out."""
