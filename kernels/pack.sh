#!/usr/bin/env bash
# Gathers what trial.sh needs in target/gpu, and compresses it for a machine without Rust.
#
#   kernels/pack.sh [SPEECH]
#
# SPEECH holds the `train` and `dev` directories of the Switchboard recipe's synthetic speech. An
# hour of the one and a quarter of the other go along as Opus, which needs ffmpeg.
set -euo pipefail
speech=${1:+$(realpath "$1")}
cd "$(dirname "$0")/.."

# One command, so that the features are resolved once and nothing is built twice.
programs=(yodomi yodomi-bench gpu-features)
built=$(cargo build --release -p yodomi -p yodomi-bench --features cuda "${programs[@]/#/--bin=}" \
  --test cuda --message-format json-render-diagnostics)
rm -rf target/gpu
mkdir -p target/gpu/deps
strip -o target/gpu/deps/tests "$(grep -Po '"executable":"\K[^"]*/deps/cuda-[^"]*' <<<"$built")"
for program in "${programs[@]}"; do
  strip -o "target/gpu/$program" "target/release/$program"
done

# pack_speech PART SECONDS
pack_speech() {
  local out=target/gpu/speech/$1 count
  count=$(awk -v most="$2" '(sum += $4 - $3) <= most' "$speech/$1/segments" | wc -l)
  target/gpu/yodomi data subset "$speech/$1" --first "$count" -o "$out"
  rm -f "$out"/{feats,cmvn}.*
  while read -r name file; do
    ffmpeg -nostdin -loglevel error -i "$file" -b:a 12k -compression_level 2 "$out/$name.opus"
  done <"$out/wav.scp"
  sed -Ei 's/^(\S+) .*/\1 \1.opus/' "$out/wav.scp"
}
if [[ $speech ]]; then
  pack_speech train 3600
  pack_speech dev 900
fi

tar -I 'xz -3' -cf target/gpu.tar.xz target/gpu
du -m target/gpu.tar.xz
git ls-files -z | du -cm --apparent-size --files0-from - | sed -n '$s/total/the tracked files/p'
