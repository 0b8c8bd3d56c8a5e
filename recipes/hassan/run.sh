#!/usr/bin/env bash
# The pipeline of Hassan et al. (2014) on Switchboard: its stages in several orders, and sentence
# boundaries against delay. RESULTS has the scores.
#
#   --swda DIR     the Switchboard Dialog Act corpus as CSV: github.com/cgpotts/swda
#   --times DIR    Mississippi State's Treebank word alignments: isip.piconepress.com/projects/switchboard
#   --asr DIR      the *_increco.text files of github.com/dsg-bielefeld/deep_disfluency
#   --repairs FILE the repair detector; by default the built-in English model's file
#   --stage N, --stop-stage N, --data DIR, --exp DIR

here=$(dirname "$0")
swda=
times=
asr=
repairs=$here/../../data/en/model.safetensors
# shellcheck source=recipes/common/recipe.sh
. "$here/../common/recipe.sh"

models=$exp/hassan
sides=$data/swbd-asr

# train NAME ORDER [OPTION...]
train() {
  spread train "$here/conf/pipeline.toml" --train "$data/swbd/train" --dev "$data/swbd/dev" -o "$models/$1" \
    --set "hassan.order=['${2// /"', '"}']" --set "parts.lexicon=$exp/lexicon" --set "parts.repairs=$repairs" "${@:3}"
}

# f1 SET HYPOTHESIS: prints its boundary F and edit F.
f1() {
  spread score "$sides/$1-reference" "$2" --align |
    awk '$1 == "boundary" { boundary = $8 } $1 == "reparandum" && $2 == "token" { edit = $8 }
      END { printf "%8s%8s", boundary, edit }'
}

# replay SET MODEL DELAY: streams every side of a set, and prints its scores.
replay() {
  local events=$models/$2/$1-$3s.jsonl
  cat "$sides/$1"/stream/*.jsonl | yodomi stream --model "$models/$2" --max-delay "$3" --lookahead 64 --no-guards >"$events"
  f1 "${1%-verbatim}" "$events"
}

if run_stage 0 "data directories, word clusters and parts of speech"; then
  "$here/../liu/run.sh" --swda "$swda" --times "$times" --asr "$asr" "${shared_options[@]}" --stop-stage 1
fi

if run_stage 1 "the pipeline, its first two stages alone, and the baseline"; then
  train simple-first "simple sentences punctuation complex"
  # --init takes over the stages that two orders begin with.
  train no-complex "simple sentences" --init "$models/simple-first"
  train pauses "pauses"
fi

if run_stage 2 "other orders"; then
  train no-punctuation "simple sentences complex" --init "$models/simple-first"
  train sentences-last "simple complex sentences" --init "$models/simple-first"
  train sentences-first "sentences simple complex"
fi

if run_stage 3 "boundary F and edit F of each order: dev and test, reference and recognised words"; then
  for name in simple-first no-punctuation sentences-first sentences-last; do
    printf %-16s $name
    for words in dev-verbatim dev test-verbatim test; do
      spread tag "$sides/$words" --model "$models/$name" --no-guards -o "$models/$name/$words.jsonl"
      f1 "${words%-verbatim}" "$models/$name/$words.jsonl"
    done
    echo
  done | tee "$models/orders.txt"
fi

if run_stage 4 "boundary F against delay on dev's reference words: the CRF, and pauses alone"; then
  for delay in 0.25 0.5 1 2 4 6; do
    printf '%-6s%.8s%.8s\n' $delay "$(replay dev-verbatim no-complex $delay)" "$(replay dev-verbatim pauses $delay)"
  done | tee "$models/delays.txt"
fi

if run_stage 5 "the same within 6 seconds on test, and on the recogniser's revisions"; then
  for words in test-verbatim dev test; do
    printf '%-14s%.8s%.8s\n' $words "$(replay $words no-complex 6)" "$(replay $words pauses 6)"
  done | tee "$models/six-seconds.txt"
fi
