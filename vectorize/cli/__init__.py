"""The c2c command: options and display, no logic."""
