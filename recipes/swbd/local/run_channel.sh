#!/usr/bin/env bash
# The noisy channel model, the LSTM noisy channel model, and their fusion with the tagger.
# Run it from recipes/swbd, on data directories prepared with the johnson preset.
set -euo pipefail

stage=1
data=data/johnson
exp=exp/johnson
lstm=small
yodomi=yodomi

usage() {
  echo "usage: $0 [--stage 1..6] [--data DIR] [--exp DIR] [--lstm small|medium|large] [--yodomi PATH]" >&2
  exit 2
}
while [ $# -gt 0 ]; do
  [ $# -ge 2 ] || usage
  case $1 in
    --stage | --data | --exp | --lstm | --yodomi) declare "${1#--}=$2" ;;
    *) usage ;;
  esac
  shift 2
done
for file in "$data"/{train,dev,test}/text "conf/lstm-$lstm.toml"; do
  [ -f "$file" ] || { echo "$0: $file is missing" >&2; exit 1; }
done

# train CONFIG SET NAME [OPTION...]
train() {
  "$yodomi" train "conf/$1.toml" --train "$data/$2" --dev "$data/dev" -o "$exp/$3" "${@:4}"
}

if [ "$stage" -le 1 ]; then
  # The second pass learns from 6% of the conversations, which no other model sees.
  cut -d' ' -f2 "$data/train/segments" | grep '[0-5]7-[AB]$' | sort -u >"$data/held-out.list"
  "$yodomi" data subset "$data/train" --recordings "$data/held-out.list" -o "$data/held-out"
  "$yodomi" data subset "$data/train" --recordings "$data/held-out.list" --exclude -o "$data/train-less"
fi

if [ "$stage" -le 2 ]; then
  train repairs train-less tagger
fi

if [ "$stage" -le 3 ]; then
  train channel train-less channel
  train channel-lean train-less channel-lean
fi

if [ "$stage" -le 4 ]; then
  train "lstm-$lstm" train-less lstm-forward
  train "lstm-$lstm" train-less lstm-backward --set lstm-lm.backward=true
fi

if [ "$stage" -le 5 ]; then
  tagger=(--set "parts.tagger=$exp/tagger/model.safetensors")
  channel=(
    --set "parts.channel=$exp/channel/model.safetensors"
    --set "parts.lstm=['$exp/lstm-forward/model.safetensors', '$exp/lstm-backward/model.safetensors']"
  )
  train lstm-channel held-out lstm-channel "${channel[@]}"
  train fused held-out fused "${tagger[@]}" "${channel[@]}"
  train fused-lean held-out fused-lean "${tagger[@]}" --set "parts.channel=$exp/channel-lean/model.safetensors"
fi

if [ "$stage" -le 6 ]; then
  for set in dev test; do
    # Each of the others is compared with the first.
    hypotheses=()
    for system in fused tagger channel lstm-channel fused-lean; do
      hypotheses+=("$exp/$system/$set.jsonl")
      "$yodomi" tag "$data/$set" --model "$exp/$system/model.safetensors" --no-guards -o "$exp/$system/$set.jsonl"
    done
    "$yodomi" score "$data/$set" "${hypotheses[@]}" --preset johnson | tee "$exp/fusion-$set.txt"
  done
fi
