#!/usr/bin/env bash
# The noisy channel model, the LSTM noisy channel model, and their fusion with the tagger.
# It needs DATA/swbd-johnson, which stage 0 of ../run.sh makes.
#
#   --lstm SIZE    of the language models: small, medium or large
#   --stage N, --stop-stage N, --data DIR, --exp DIR

here=$(dirname "$0")
lstm=small
# shellcheck source=recipes/common/recipe.sh
. "$here/../../common/recipe.sh"

sets=$data/swbd-johnson
models=$exp/johnson
[[ -d $sets/train ]] || die "$sets/train is missing; run stage 0 of run.sh first"

# train CONFIG SET NAME [OPTION...]
train() {
  spread train "$here/../conf/$1.toml" --train "$sets/$2" --dev "$sets/dev" -o "$models/$3" "${@:4}"
}

if run_stage 0 "6% of the conversations, which only the second pass sees"; then
  grep '^sw..[0-5]7-' "$sets/train/spk2utt" | cut -d' ' -f1 >"$sets/held-out.list"
  yodomi data subset "$sets/train" --speakers "$sets/held-out.list" -o "$sets/held-out"
  yodomi data subset "$sets/train" --speakers "$sets/held-out.list" --exclude -o "$sets/train-less"
fi

if run_stage 1 "the tagger"; then
  train repairs train-less tagger
fi

if run_stage 2 "the LSTM language models"; then
  train "lstm-$lstm" train-less lstm-forward
  train "lstm-$lstm" train-less lstm-backward --set lstm-lm.backward=true
fi

if run_stage 3 "the channel and its first pass"; then
  train channel train-less channel
  train channel-lean train-less channel-lean
fi

if run_stage 4 "the second passes"; then
  tagger=(--set "parts.tagger=$models/tagger")
  channel=(--set "parts.channel=$models/channel")
  lstms=(--set "parts.lstm=['$models/lstm-forward', '$models/lstm-backward']")
  train lstm-channel held-out lstm-channel "${channel[@]}" "${lstms[@]}"
  train fused held-out fused "${tagger[@]}" "${channel[@]}" "${lstms[@]}"
  train fused-lean held-out fused-lean "${tagger[@]}" --set "parts.channel=$models/channel-lean"
fi

if run_stage 5 "scores, each compared with the fused system's"; then
  for part in dev test; do
    hypotheses=()
    for system in fused tagger channel lstm-channel fused-lean; do
      hypotheses+=("$models/$system/$part.jsonl")
      spread tag "$sets/$part" --model "$models/$system" --no-guards -o "$models/$system/$part.jsonl"
    done
    spread score "$sets/$part" "${hypotheses[@]}" --preset johnson | tee "$models/$part.txt"
  done
fi
