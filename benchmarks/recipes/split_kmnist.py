"""Splits KMNIST's test set: its first 9,000 images to train on, and its last 1,000 to test on.

Usage: python split_kmnist.py DATA OUT, where DATA holds kmnist/kmnist-test-{imgs,labels}.npz
"""

import sys
from pathlib import Path

import numpy as np

data, out = map(Path, sys.argv[1:])
out.mkdir(parents=True, exist_ok=True)
for part in "imgs", "labels":
    array = np.load(data / "kmnist" / f"kmnist-test-{part}.npz")["arr_0"]
    np.savez(out / f"train-{part}.npz", array[:9000])
    np.savez(out / f"test-{part}.npz", array[9000:])
