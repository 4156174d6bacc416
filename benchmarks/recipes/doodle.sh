#!/bin/sh
# Trains `doodle`. Usage: doodle.sh DATA OUT.safetensors, where DATA holds quickdraw/train/CLASS.ndjson.gz
set -eu
data=$1 out=$2
set -- --mirror --batch 256 --lambda-d 0.003
for class in car backpack "power outlet" sun shoe eye mouth cat butterfly face; do
    set -- "$@" "$data/quickdraw/train/$class.ndjson.gz"
done
# glibc would otherwise hand each step's tensors back to the system, and fault them in again.
export MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_TRIM_THRESHOLD_=4000000000
c2c train sketch "$@" --minutes 70 -o "$out.first.safetensors"
c2c train sketch "$@" --minutes 50 --learning-rate 0.002 --init "$out.first.safetensors" -o "$out"
