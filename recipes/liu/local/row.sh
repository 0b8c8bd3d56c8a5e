#!/usr/bin/env bash
# One row of Table 2 for dev and one for test: NIST's error rate for edit words on reference and on
# recognised words, and then the same two for interruption points.
#
#   --model NAME|PATH   the built-in en by default
#   --data DIR, --exp DIR

model=en
# shellcheck source=recipes/common/recipe.sh
. "$(dirname "$0")/../../common/recipe.sh"

name=$(basename "$model")
out=$exp/liu/scores/$name
mkdir -p "$out"
for part in dev test; do
  for words in "$part-verbatim" "$part"; do
    spread tag "$data/swbd-asr/$words" --model "$model" --no-guards -o "$out/$words.jsonl"
    spread score "$data/swbd-asr/$part-reference" "$out/$words.jsonl" --align -o "$out/$words.txt"
  done
  awk -v row="$name $part" '
    $1 == "reparandum" && $2 == "token" { edits = edits sprintf("%8s", $NF) }
    $1 == "interruption" { points = points sprintf("%8s", $NF) }
    END { printf "%-12s%s%s\n", row, edits, points }' "$out/$part-verbatim.txt" "$out/$part.txt"
done
