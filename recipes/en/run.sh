#!/usr/bin/env bash
# The built-in English model. Copy EXP/en/fused/model.safetensors to data/en/ to build it in.
# First run stages 0 to 2 of ../swbd/run.sh, stage 0 of ../swbd/local/run_channel.sh and stage 0 of
# ../ami/run.sh, with the same --data and without --audio.
#
#   --disfl-qa DIR   github.com/google-research-datasets/Disfl-QA
#   --gum DIR        GUM's academic, bio, news and voyage documents as text, a sentence on each line:
#                    github.com/amir-zeldes/gum
#   --earnings DIR   the transcripts of Earnings-22: github.com/revdotcom/speech-datasets
#   --wordnet DIR    WordNet 3.0's data files, as in Debian's wordnet-base
#   --stage N, --stop-stage N, --data DIR, --exp DIR

here=$(dirname "$0")
disfl_qa=
gum=
earnings=
wordnet=/usr/share/wordnet
# shellcheck source=recipes/common/recipe.sh
. "$here/../common/recipe.sh"

sets=$data/en
models=$exp/en
held_out=$data/swbd-johnson/held-out.list

# untimed SOURCE TARGET [N]: copies a set without its times, with N sentences of a speaker on each line.
untimed() {
  mkdir -p "$2"
  for file in text annotations; do
    awk -v most="${3:-1}" '{
      speaker = $1; sub(/-[0-9]+$/, "", speaker)
      if (speaker == last && count < most) { sub(/^[^ ]+/, ""); count++ } else { if (NR > 1) print ""; count = 1 }
      printf "%s", $0; last = speaker
    } END { print "" }' "$1/$file" >"$2/$file"
  done
  awk '{ speaker = $1; sub(/-[0-9]+$/, "", speaker); print $1, speaker }' "$2/text" >"$2/utt2spk"
}

if run_stage 0 "data"; then
  for option in disfl-qa gum earnings wordnet; do need_directory $option; done
  yodomi prepare disfl-qa "$disfl_qa" "$data/disfl-qa"
  "${PYTHON:-python3}" "$here/local/stumbles.py" "$gum" "$wordnet" "$earnings" "$sets"
  yodomi data subset "$sets/generated" --first 22000 -o "$sets/generated-half"
  yodomi data subset "$sets/generated" --utterances "$sets/generated-half/text" --exclude --first 8000 -o "$sets/generated-rest"
  yodomi data subset "$data/swbd/train" --speakers "$held_out" --exclude -o "$sets/train-less"
  yodomi data subset "$data/swbd/train" --speakers "$held_out" -o "$sets/held-out"
  yodomi data subset "$data/swbd-whole-words/train" --speakers "$held_out" -o "$sets/timed-held-out"
  untimed "$sets/timed-held-out" "$sets/plain-held-out"
  untimed "$sets/timed-held-out" "$sets/joined-held-out" 10
  untimed "$sets/train-less" "$sets/joined-train" 10
  for part in dev test; do
    untimed "$data/swbd-whole-words/$part" "$sets/plain-$part"
    untimed "$data/swbd-whole-words/$part" "$sets/joined-$part" 10
  done
fi

speech=(--train "$sets/train-less" --train "$data/ami/train" --train "$data/disfl-qa/train" --train "$data/synthetic/train")
dev=(--dev "$sets/plain-dev" --dev "$data/disfl-qa/dev")

if run_stage 1 "the tagger"; then
  yodomi train "$here/conf/tagger.toml" "${speech[@]}" --train "$sets/generated" \
    "${dev[@]}" --dev "$data/swbd/dev" --dev "$data/synthetic/dev" -o "$models/first"
fi

if run_stage 2 "more plain and unsegmented text, and fluent speech that repeats itself"; then
  yodomi train "$here/conf/tagger.toml" --init "$models/first" "${speech[@]}" --train "$sets/generated-half" \
    --train "$sets/echoes" --train "$sets/joined-train" "${dev[@]}" --dev "$data/swbd/dev" --dev "$sets/joined-dev" \
    -o "$models/tagger" --set 'select=["reparandum"]' --set 'training={epochs=2, learning-rate=0.0007, seed=2}' \
    --set 'augmentation={join=0.15, plain=0.6, drop-fragments=0.6, drop-times=0.5}' --set tagger.dropout=0.25
fi

if run_stage 3 "the channel, and the fusion"; then
  yodomi train "$here/conf/channel.toml" --train "$sets/train-less" --train "$data/disfl-qa/train" \
    --dev "$sets/plain-dev" -o "$models/channel"
  yodomi train "$here/conf/fused.toml" --set "parts.tagger=$models/tagger" --set "parts.channel=$models/channel" \
    --train "$sets/held-out" --train "$sets/plain-held-out" --train "$sets/joined-held-out" \
    --train "$sets/generated-rest" "${dev[@]}" -o "$models/fused"
fi

if run_stage 4 "scores: the fused model, its tagger alone, and with the guards"; then
  tag=(yodomi tag --model "$models/fused")
  for set in {"$sets"/{plain,joined}-,"$data"/{swbd-whole-words,swbd,ami}/}{dev,test} "$data/disfl-qa/dev" "$sets"/written-{dev,test}; do
    echo "# $set"
    "${tag[@]}" "$set" --no-guards -o "$models/fused.jsonl"
    "${tag[@]}" "$set" --no-guards --no-rerank -o "$models/tagger.jsonl"
    "${tag[@]}" "$set" -o "$models/guarded.jsonl"
    yodomi score "$set" "$models"/{fused,tagger,guarded}.jsonl --preset whole-words
  done | tee "$models/scores.txt"
  cut -d' ' -f2- "$data/disfl-qa/dev/text" | yodomi clean - --model "$models/fused" >"$models/questions.txt"
  "${PYTHON:-python3}" "$here/local/restored.py" "$disfl_qa/dev.json" "$data/disfl-qa/dev/text" "$models/questions.txt"
fi
