#!/usr/bin/env bash
# Fillers, fragments and repairs in Switchboard. RESULTS has the scores.
#
#   --swda DIR     the Switchboard Dialog Act corpus as CSV: github.com/cgpotts/swda
#   --times DIR    Mississippi State's Treebank word alignments: isip.piconepress.com/projects/switchboard
#   --audio DIR    the SPHERE files of LDC97S62. Without them the transcripts are spoken by
#                  synthetic voices, which needs flite, espeak-ng and ../common/requirements.txt
#   --config FILE  conf/small.toml, or conf/paper.toml for the paper's sizes
#   --stage N, --stop-stage N, --data DIR, --exp DIR

here=$(dirname "$0")
swda=
times=
audio=
config=$here/conf/small.toml
# shellcheck source=recipes/common/recipe.sh
. "$here/../common/recipe.sh"

speech=$data/swbd
[[ -n $audio ]] || speech=$data/synthetic

if run_stage 0 "data directories"; then
  need_directory swda
  need_directory times
  yodomi prepare swbd "$swda" "$data/swbd" --times "$times" ${audio:+--audio "$audio"}
  for preset in johnson zayats whole-words; do
    yodomi prepare swbd "$swda" "$data/swbd-$preset" --times "$times" --preset $preset
  done
fi

if [[ -z $audio ]] && run_stage 1 "synthetic speech"; then
  speak "$data/swbd" "$speech"
fi

if run_stage 2 "features"; then
  make_features "$speech" 8000
fi

if run_stage 3 "the six models of Tanaka et al."; then
  train_tables "$config" "$speech" "$exp/tables"
fi

if run_stage 4 "their tables"; then
  score_tables "$speech/test" "$exp/tables" | tee "$exp/tables/test.txt"
fi

if run_stage 5 "the noisy channel, the tagger of repairs, and their fusion"; then
  "$here/local/run_channel.sh" "${shared_options[@]}"
fi

presets=(--train "$data/swbd-zayats/train" --dev "$data/swbd-zayats/dev")
zayats_rows=(
  "backward tagger={repair-states=5, decoder='softmax', bidirectional=false}"
  "5 tagger={repair-states=5, decoder='softmax'}"
  "8 tagger.repair-states=8"
  "17 tagger.repair-states=17"
)

if run_stage 6 "the taggers of Zayats et al."; then
  spread train "$here/conf/pos.toml" "${presets[@]}" -o "$exp/pos"
  for row in "${zayats_rows[@]}"; do
    spread train "$here/conf/zayats.toml" "${presets[@]}" -o "$exp/zayats-${row%% *}" --set "${row#* }" \
      --set "parts.pos=$exp/pos" --set "parts.embeddings=$exp/johnson/lstm-backward"
  done
fi

if run_stage 7 "their scores"; then
  for part in dev test; do
    for row in "${zayats_rows[@]}"; do
      model=$exp/zayats-${row%% *}
      spread tag "$data/swbd-zayats/$part" --model "$model" --no-guards -o "$model/$part.jsonl"
      spread score "$data/swbd-zayats/$part" "$model/$part.jsonl" --preset zayats
    done | tee "$exp/zayats-$part.txt"
  done
fi
