"""Vectorize, generate and interpolate with the whole-sketch model."""
