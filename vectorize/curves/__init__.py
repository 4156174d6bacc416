"""Bézier maths and fitting: pure functions on arrays."""
