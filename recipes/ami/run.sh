#!/usr/bin/env bash
# Disfluencies in the AMI meetings. RESULTS has the scores.
#
#   --ami DIR      the manual annotations, unpacked: groups.inf.ed.ac.uk/ami/download
#   --audio DIR    the headset recordings from the same page; they add the speech-aware models
#   --config FILE  of those models: ../swbd/conf/small.toml, or paper.toml beside it
#   --stage N, --stop-stage N, --data DIR, --exp DIR

here=$(dirname "$0")
ami=
audio=
config=$here/../swbd/conf/small.toml
# shellcheck source=recipes/common/recipe.sh
. "$here/../common/recipe.sh"

if run_stage 0 "data directories"; then
  need_directory ami
  yodomi prepare ami "$ami" "$data/ami" ${audio:+--audio "$audio"}
fi

if run_stage 1 "a tagger of every kind, on text and word times"; then
  spread train "$here/conf/text.toml" --train "$data/ami/train" --dev "$data/ami/dev" -o "$exp/text"
fi

if run_stage 2 "its scores"; then
  for part in dev test; do
    spread tag "$data/ami/$part" --model "$exp/text" --no-guards -o "$exp/text/$part.jsonl"
    spread score "$data/ami/$part" "$exp/text/$part.jsonl" | tee "$exp/text/$part.txt"
  done
fi

[[ -n $audio ]] || exit 0

if run_stage 3 "features"; then
  make_features "$data/ami" 16000
fi

if run_stage 4 "the six models of Tanaka et al."; then
  train_tables "$config" "$data/ami" "$exp/tables"
fi

if run_stage 5 "their tables"; then
  score_tables "$data/ami/test" "$exp/tables" | tee "$exp/tables/test.txt"
fi
