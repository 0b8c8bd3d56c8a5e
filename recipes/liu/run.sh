#!/usr/bin/env bash
# Table 2 of Liu et al. (2005) on Switchboard, with the built-in model as a fourth row.
# RESULTS has the scores.
#
#   --swda DIR     the Switchboard Dialog Act corpus as CSV: github.com/cgpotts/swda
#   --times DIR    Mississippi State's Treebank word alignments: isip.piconepress.com/projects/switchboard
#   --asr DIR      the *_increco.text files of github.com/dsg-bielefeld/deep_disfluency
#   --speech DIR   train, dev and test sets with audio features, such as the synthetic speech of
#                  ../swbd/run.sh, to show what pitch and energy add
#   --stage N, --stop-stage N, --data DIR, --exp DIR

here=$(dirname "$0")
swda=
times=
asr=
speech=
# shellcheck source=recipes/common/recipe.sh
. "$here/../common/recipe.sh"

sets=(--train "$data/swbd/train" --dev "$data/swbd/dev")
lexicon=(--set "parts.lexicon=$exp/lexicon")

if run_stage 0 "data directories"; then
  need_directory swda
  need_directory times
  need_directory asr
  yodomi prepare swbd "$swda" "$data/swbd" --times "$times"
  yodomi prepare swbd-asr "$asr" "$data/swbd-asr" --reference "$data/swbd"
fi

if run_stage 1 "word clusters and parts of speech"; then
  spread train "$here/conf/lexicon.toml" "${sets[@]}" -o "$exp/lexicon"
fi

if run_stage 2 "the three systems"; then
  for method in hmm maxent crf; do
    spread train "$here/conf/$method.toml" "${sets[@]}" "${lexicon[@]}" -o "$exp/liu/$method"
  done
fi

if run_stage 3 "their rows, and the built-in model's"; then
  for model in "$exp"/liu/{hmm,maxent,crf} en; do
    "$here/local/row.sh" --model "$model" "${shared_options[@]}"
  done | tee "$exp/liu/table.txt"
fi

if [[ -n $speech ]] && run_stage 4 "no prosody, word times, and pitch and energy too"; then
  for row in "words liu.prosody.trees=0" "times liu.prosody.audio=false" "audio liu.prosody.audio=true"; do
    model=$exp/liu/prosody/${row%% *}
    spread train "$here/conf/hmm.toml" --train "$speech/train" --dev "$speech/dev" "${lexicon[@]}" \
      --set "${row#* }" -o "$model"
    spread tag "$speech/test" --model "$model" --no-guards -o "$model.jsonl"
  done
  spread score "$speech/test" "$exp"/liu/prosody/{times,words,audio}.jsonl --align | tee "$exp/liu/prosody.txt"
fi
