import os

# The tests' tensors are small, and on a busy machine torch's threads spend minutes waiting for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
