#!/usr/bin/env bash
# Follows docs/own-data.md with some of a corpus's recordings, exported as ELAN files, and scores the
# result against the model that it started from.
#
#   bench/fine_tuning.sh MODEL SOURCE EVERY WORK TEST...
#
# One in EVERY recordings of the data directory SOURCE is used. Each TEST is a data directory.
set -euo pipefail
model=$1 source=$2 every=$3 work=$4
mkdir -p "$work/recordings"

# The utterances that have times. Switchboard's two sides are one recording here.
conversations() { awk '$4 > 0 { sub(/-[AB]$/, "", $2); print }' "$source/segments"; }
for name in $(conversations | cut -d' ' -f2 | sort -u | awk -v n="$every" 'NR % n == int(n / 2)'); do
  conversations | awk -v name="$name" '$2 == name' >"$work/segments"
  YODOMI_LOG=error yodomi data subset "$source" --utterances "$work/segments" -o "$work/one"
  # As a linguist transcribes: an annotation for each sentence, and no word times.
  cp "$work/segments" "$work/one/segments"
  rm -f "$work/one/words.ctm"
  yodomi data export "$work/one" --to elan -o "$work/recordings/$name.eaf"
done

yodomi prepare own "$work/recordings" "$work/data"
time yodomi train --init "$model" --train "$work/data/train" --dev "$work/data/dev" -o "$work/mine"
for test in "${@:5}"; do
  echo "# $test"
  yodomi tag "$test" --model "$model" --no-guards -o "$work/before.jsonl"
  yodomi tag "$test" --model "$work/mine" --no-guards -o "$work/after.jsonl"
  yodomi score "$test" "$work"/{before,after}.jsonl
done
