"""Trace an image from Python, and say how much line each pen drew: python examples/measure_pens.py IMAGE"""

import sys
from collections import Counter

import cloud2curve
from cloud2curve.curves.bezier import flatten
from cloud2curve.curves.polyline import length

drawing = cloud2curve.vectorize(sys.argv[1])

drawn: Counter[str] = Counter()
for stroke in drawing.strokes:
    drawn[stroke.colour] += round(length(flatten(stroke)))
for colour, pixels in drawn.most_common():
    print(f"{colour}: {pixels:,} px")
