#!/bin/sh
# Trains `search`. Usage: search.sh SKETCHES SEEN UNSEEN OUT.safetensors [options]
# SKETCHES holds Quick, Draw! training files. SEEN and UNSEEN hold photos by class; of UNSEEN, only the folders' names
# are read, to keep those classes out.
set -eu
sketches=$1 seen=$2 unseen=$3 out=$4
shift 4
exec c2c train search "$sketches" "$seen" --exclude "$unseen" --names --limit 12 --held-out 0 --steps 80 -o "$out" "$@"
