#!/usr/bin/env bash
# The models for live speech, which ../fluent/run.sh makes into the built-in ones.
# First run stages 0 to 2 of ../en-open/run.sh and stage 0 of ../en/run.sh, with the same --data.
#
#   --asr DIR   the *_increco.text files of github.com/dsg-bielefeld/deep_disfluency
#   --stage N, --stop-stage N, --data DIR, --exp DIR

here=$(dirname "$0")
asr=
# shellcheck source=recipes/common/recipe.sh
. "$here/../common/recipe.sh"

taught=$data/taught-open
models=$exp/stream
shared=(--train "$data/ami/train" --train "$data/disfl-qa/train" --train "$data/en/echoes")
telephone=(--train "$data/swbd/train" --dev "$data/swbd-whole-words/dev")

if run_stage 0 "data"; then
  need_directory asr
  yodomi prepare swbd-asr "$asr" "$data/swbd-asr" --reference "$data/swbd"
  yodomi data subset "$taught/earnings22" --first 28000 -o "$taught/earnings22-half"
fi

if run_stage 1 "en: annotated and generated text, and then model-labelled speech as well"; then
  spread train "$here/conf/first.toml" "${telephone[@]}" "${shared[@]}" --train "$data/en/generated-half" \
    -o "$models/first"
  spread train "$here/conf/en.toml" --init "$models/first" "${telephone[@]}" "${shared[@]}" \
    --train "$data/en/generated-rest" --train "$taught/earnings22-half" --train "$taught/primock57" -o "$models/en"
fi

if run_stage 2 "en-open"; then
  spread train "$here/conf/en-open.toml" "${shared[@]}" --train "$taught/ami" --train "$taught/earnings22-half" \
    --train "$taught/primock57" --train "$data/en/generated-half" --dev "$data/ami/dev" -o "$models/en-open"
fi

# words SET [OPTION...]: its bare words, without boundaries.
words() {
  yodomi data export "$1" | "${PYTHON:-python3}" "$here/local/words.py" "${@:2}"
}

# report TITLE SET [OPTION...]: scores the labels on standard input.
report() {
  echo "# $1"
  cat >"$models/labels.jsonl"
  yodomi score "$2" "$models/labels.jsonl" --align --preset whole-words "${@:3}" |
    grep -E '^(reparandum(\+fragment)? +token|boundary)'
}

live() {
  yodomi stream --model "$models/${model:-en}" "$@"
}

test=$data/swbd-whole-words/test

if run_stage 3 "Switchboard test: lookahead and delay"; then
  words "$test" >"$models/timed.jsonl"
  {
    words "$test" --sides | yodomi tag - --from jsonl | report "offline" "$test"
    live "$models/timed.jsonl" | report "the defaults" "$test"
    for lookahead in 0 1 2 4; do
      live "$models/timed.jsonl" --lookahead $lookahead | report "lookahead $lookahead" "$test"
    done
    for delay in 0 0.5 1 2 6; do
      live "$models/timed.jsonl" --max-delay $delay | report "delay $delay" "$test"
    done
    for pause in 0.25 0.5 1; do
      words "$test" --pause $pause | report "pauses of $pause seconds alone" "$test"
    done
  } | tee "$models/curves.txt"
fi

if run_stage 4 "other input, and the open model"; then
  {
    words "$test" --untimed | live | report "without times" "$test"
    model=en-open live "$models/timed.jsonl" | report "en-open" "$test"
    for model in en en-open; do
      words "$data/ami/test" | live | report "$model, AMI test" "$data/ami/test" --merge reparandum+fragment
      echo "# $model, fluent writing: words removed as written, and from bare words"
      removed='"kind":"(filler|fragment|reparandum|editing-term)"'
      cut -d' ' -f2- "$data/en/written-test/text" | live | grep -cE "$removed" || true
      words "$data/en/written-test" | live | grep -cE "$removed" || true
    done
    model=en
    cat "$data"/swbd-asr/test/stream/*.jsonl | live | report "the recogniser" "$data/swbd-asr/test-reference"
    echo "revisions that came too late: $(grep -c '"event":"error"' "$models/labels.jsonl")"
  } | tee "$models/scores.txt"
fi
