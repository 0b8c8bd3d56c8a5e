#!/usr/bin/env bash
# scale.sh TEXT SPEECH [OPTION OF CLEAN...]: the time and memory of 100 hours of features and tagging,
# and of cleaning 1 GB of text. The file TEXT and the data directory SPEECH are repeated to those
# sizes. It needs yodomi on the PATH, GNU time, and 7 GB in the temporary directory.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# measure NAME ARGUMENT...
measure() {
  /usr/bin/time -f "$1: %e s, %U + %S s of CPU, %M kB" yodomi "${@:2}"
}

copies=$(awk '{ seconds += $4 - $3 } END { printf "%d", 360000 / seconds + 1 }' "$2/segments")
sources=()
for ((copy = 0; copy < copies; copy++)); do sources+=("$2"); done
yodomi data combine "${sources[@]}" --prefix "$(seq -s, -f '%04g-' "$copies")" -o "$work/data"
rm -f "$work"/data/{feats,cmvn}.*
awk '{ seconds += $4 - $3 } END { printf "%.1f hours\n", seconds / 3600 }' "$work/data/segments"
measure "tagging from audio" tag "$work/data" -o "$work/heard.jsonl"
measure features features "$work/data" --sample-rate 8000 --compress
measure "tagging from features" tag "$work/data" -o "$work/tagged.jsonl"
measure "one shard of 100" tag "$work/data" --shard 50/100 -o "$work/shard.jsonl"
measure scoring score "$work/data" "$work/tagged.jsonl" -o "$work/scores.txt"
rm "$work/data/feats.ark"

for ((copy = 0; copy <= 10 ** 9 / $(wc -c <"$1"); copy++)); do cat "$1"; done >"$work/text.txt"
wc -wc <"$work/text.txt"
measure "1 GB of text" clean "$work/text.txt" -o "$work/clean.txt" "${@:3}"
