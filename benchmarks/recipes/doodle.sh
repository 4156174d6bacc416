#!/bin/sh
# Trains `doodle`. Usage: doodle.sh DATA OUT.safetensors [options], where DATA holds quickdraw/train/CLASS.ndjson.gz
set -eu
data=$1 out=$2
shift 2
for class in car backpack "power outlet" sun shoe eye mouth cat butterfly face; do
    set -- "$@" "$data/quickdraw/train/$class.ndjson.gz"
done
# glibc would otherwise hand each step's tensors back to the system, and fault them in again.
export MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_TRIM_THRESHOLD_=4000000000
exec c2c train sketch --mirror --batch 256 --lambda-d 0.003 --minutes 70 -o "$out" "$@"
