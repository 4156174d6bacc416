#!/bin/sh
# Fine-tunes `kmnist` from `doodle`. Usage: kmnist.sh SPLIT OUT.safetensors [options], where split_kmnist.py wrote SPLIT
set -eu
split=$1 out=$2
shift 2
# glibc would otherwise hand each step's tensors back to the system, and fault them in again.
export MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_TRIM_THRESHOLD_=4000000000
exec c2c train sketch "$split/train-imgs.npz" --class 0 --class 1 --class 8 --class 9 \
    --init doodle --batch 192 --learning-rate 0.002 --minutes 16 -o "$out" "$@"
