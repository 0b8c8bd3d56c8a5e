#!/usr/bin/env bash
# Times `--listen` on a long recording, made by repeating short ones with their plain transcripts.
# Usage: listening_long.sh REPEATS NAME.flac... (each beside NAME.txt; needs sox and GNU time)
set -euo pipefail
repeats=$1
shift
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

sox "$@" "$folder/long.wav" repeat $((repeats - 1))
for _ in $(seq "$repeats"); do
  for recording in "$@"; do
    sed -E 's/\b(uh|um)\b ?//g' "${recording%.*}.txt"
    echo
  done
done >"$folder/long.txt"
echo "$(soxi -D "$folder/long.wav") s of audio"
command time -f '%U s of CPU, %M kB at most' \
  "${YODOMI:-yodomi}" --threads 1 tag "$folder/long.txt" --audio "$folder/long.wav" --listen |
  grep -o '"kind":"filler","text":""' | wc -l | sed 's/$/ fillers heard/'
