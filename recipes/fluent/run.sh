#!/usr/bin/env bash
# The last training of the built-in English models: they learn from their mistakes on fluent text
# and from generated corrections, and gain the verifier. Copy EXP/NAME/built-in/model.safetensors to
# data/NAME/, and EXP/NAME/stream/model.safetensors to data/NAME-stream/.
# First run ../en-open/run.sh and ../stream/run.sh, and for en ../en/run.sh, with the same --data and --exp.
#
#   --model NAME     en-open or en
#   --text DIR       where the repositories in ../common/fluent/sources.tsv are, or will be cloned
#   --wordnet DIR    WordNet 3.0's data files, as in Debian's wordnet-base
#   --rev DIR        github.com/revdotcom/speech-datasets, with rev16 and earnings22
#   --disfl-qa DIR   github.com/google-research-datasets/Disfl-QA, for the scores
#   --stage N, --stop-stage N, --data DIR, --exp DIR
#
# Stage 0 needs spaCy with its model en_core_web_sm.

here=$(dirname "$0")
model=en-open
text=sources
wordnet=/usr/share/wordnet
rev=
disfl_qa=
# shellcheck source=recipes/common/recipe.sh
. "$here/../common/recipe.sh"

fluent=$data/fluent
mined=$data/mined/$model
replay=$data/replay/$model
models=$exp/$model
case $model in
en) start=$models/fused stripped_rounds=1 ;;
en-open) start=$models/tagger stripped_rounds=2 ;;
*) die "--model must be en or en-open" ;;
esac

make_text() {
  PYTHONPATH=$common "${PYTHON:-python3}" -m "fluent.$1" "${@:2}"
}

# mine SET MODEL [OPTION...]: the utterances that the model gets wrong.
mine() {
  spread data mine "$fluent/$1" --model "$2" -o "$mined/$1" "${@:3}"
}

if run_stage 0 "fluent text, generated corrections, and seams"; then
  need_directory wordnet
  need_directory rev
  tail -n +2 "$common/fluent/sources.tsv" | while read -r repository commit _; do
    folder=$text/${repository/\//+}
    [[ ! -d $folder ]] || continue
    git init -q "$folder.part"
    git -C "$folder.part" fetch -q --depth 1 "https://github.com/$repository" "$commit"
    git -C "$folder.part" checkout -q FETCH_HEAD
    mv "$folder.part" "$folder"
  done
  make_text gather "$text" "$wordnet" "$fluent"
  make_text parse "$fluent"
  lines=([1]=100000 200000 150000)
  for round in 1 2 3; do
    make_text generate "$fluent/parsed.jsonl" -o "$fluent/spoken-$round" --lines "${lines[round]}" --seed $round
  done
  make_text generate "$fluent/parsed.jsonl" -o "$fluent/spoken-plain" --lines 80000 --seed 12 --plain
  make_text generate "$fluent/parsed.jsonl" -o "$fluent/refrains" --lines 3000 --seed 13 --refrains
  make_text generate "$fluent/parsed.jsonl" -o "$fluent/plain-refrains" --lines 800 --seed 14 --refrains --plain
  make_text generate "$fluent/parsed-0.jsonl" -o "$fluent/spoken-dev" --lines 3000 --seed 100
  make_text generate "$fluent/parsed-0.jsonl" -o "$fluent/spoken-0" --lines 30000 --seed 101
  make_text generate "$fluent/parsed-0.jsonl" -o "$fluent/spoken-plain-0" --lines 15000 --seed 102 --plain

  # Five of the ten edited calls are left for measuring.
  calls=("$rev"/earnings22/subset10/nonverbatim_transcripts/*/*.nlp)
  {
    make_text seams --verbatim "$rev/rev16/verbatim_transcripts" "$rev"/rev16/nonverbatim_transcripts/*/{14,21,27,3,4}.nlp
    make_text seams --verbatim "$rev/earnings22/transcripts" "${calls[@]:0:5}"
  } >"$fluent/seams-edited.tsv"
  make_text seams --fluent "$fluent/written-0" | sed -n 1,25000p >"$fluent/seams-generated.tsv"
fi

if run_stage 1 "the language model"; then
  yodomi data subset "$fluent/written-0" --first 3000 -o "$fluent/lm-dev"
  spread train "$here/conf/lstm.toml" --train="$fluent"/{written-1,written-2,plain-3} --dev "$fluent/lm-dev" -o "$exp/lstm"
fi

if run_stage 2 "speech with the model's own soft labels, so that it forgets nothing"; then
  yodomi data subset "$data/earnings22/unlabelled" --first 16000 -o "$fluent/calls"
  teach "$start" "$data/ami/train" "$replay/ami"
  teach "$start" "$fluent/calls" "$replay/calls"
  if [[ $model == en ]]; then
    teach "$start" "$data/en/train-less" "$replay/swbd"
    teach "$start" "$data/en/timed-train" "$replay/plain-swbd"
    yodomi data subset "$replay/swbd" --first 80000 -o "$replay/half-swbd"
  else
    yodomi data subset "$data/ami/unlabelled" --first 50000 -o "$fluent/meetings"
    teach "$start" "$fluent/meetings" "$replay/meetings"
    teach "$start" "$data/primock57/unlabelled" "$replay/consultations"
    for set in ami calls meetings consultations; do
      make_text unpunctuate "$replay/$set" "$fluent/plain-$set"
      [[ $set == ami ]] || rm "$fluent/plain-$set/annotations"
      teach "$start" "$fluent/plain-$set" "$replay/plain-$set"
    done
  fi
fi

# The first rounds strip any example of its punctuation at random. The last have plain copies of the
# speech instead: stripped prose looks like speech with repairs, and costs recall on bare words.
if [[ $model == en ]]; then
  speech=(--train="$replay"/{swbd,ami,calls} --train="$data"/{disfl-qa,synthetic}/train)
  last_speech=(--train="$replay"/{half-swbd,plain-swbd,ami,calls} --train="$data"/{disfl-qa,synthetic}/train)
  ending=(--set training.learning-rate=0.0007 --set keep-init=0.2 --set "parts.ancestor=$start")
  dev=(--dev="$data"/{swbd,disfl-qa}/dev --dev "$data/en/plain-dev" --dev "$fluent/spoken-dev")
  held_out=(--train="$data"/en/{held-out,plain-held-out,timed-held-out})
else
  speech=(--train="$replay"/{ami,ami,calls,meetings,consultations} --train="$data"/disfl-qa/{train,train})
  last_speech=("${speech[@]}" --train="$replay"/plain-{ami,calls,meetings,consultations})
  ending=()
  dev=(--dev="$data"/{ami,disfl-qa}/dev --dev "$fluent/spoken-dev")
  held_out=(--train "$data/ami/dev" --train "$fluent/plain-ami-dev")
fi

if run_stage 3 "rounds of learning from mistakes, each on text that is new to the model"; then
  latest=$start
  for round in 1 2 3; do
    mine "written-$round" "$latest"
    mine "plain-$round" "$latest"
    if ((round == 1)); then
      yodomi data subset "$mined/plain-1" --random 16000 -o "$mined/some-plain"
      yodomi data subset "$mined/written-1" --random 6000 -o "$mined/some-written"
      sets=(--train "$fluent/spoken-1" --train="$mined"/{written-1,some-plain})
    else
      mine "spoken-$round" "$latest" --others 0.2
      sets=(--train="$mined"/{spoken,written,written,plain}-"$round" --train "$mined/some-written")
    fi
    if ((round <= stripped_rounds)); then
      sets+=("${speech[@]}" --set 'augmentation={plain=0.4, untidy=0.12, join=0.12}')
    else
      mine spoken-plain "$latest" --others 0.2
      sets+=("${last_speech[@]}" --train "$mined/spoken-plain")
    fi
    ((round < 3)) || sets+=(--train="$fluent"/{,plain-}refrains "${ending[@]}")
    spread train "$here/conf/$model.toml" --init "$latest" "${sets[@]}" "${dev[@]}" --set "training.seed=$round" \
      -o "$models/round-$round"
    latest=$models/round-$round
  done
fi

proposer=$models/round-3
if run_stage 4 "the verifier, on data that no part has seen"; then
  if [[ $model == en ]]; then
    spread train "$here/../en/conf/fused.toml" --set "parts.tagger=$proposer" --set "parts.channel=$start" \
      "${held_out[@]}" --train "$fluent/spoken-dev" --dev="$data"/{en/plain-dev,disfl-qa/dev} -o "$models/fused-again"
    proposer=$models/fused-again
  else
    make_text unpunctuate "$data/ami/dev" "$fluent/plain-ami-dev"
  fi
  for set in spoken-0 spoken-plain-0; do mine $set "$proposer" --others 0.15; done
  for set in written-0 plain-0; do mine $set "$proposer"; done
  # The tagger has seen these, but nothing else shows how questions are corrected.
  yodomi data subset "$data/disfl-qa/train" --first 3000 -o "$fluent/questions"
  edited="'$fluent/seams-edited.tsv'"
  spread train "$here/conf/$model-verifier.toml" --init "$proposer" --set "parts.lstm=$exp/lstm" \
    --set "parts.seams=['$fluent/seams-generated.tsv', $edited, $edited, $edited]" \
    "${held_out[@]}" --train "$fluent/questions" --train="$mined"/{spoken,spoken-plain,written,plain}-0 \
    --dev "$fluent/spoken-dev" -o "$models/built-in"
fi

if run_stage 5 "the live tagger"; then
  if [[ $model == en ]]; then
    sets=(--train "$data/swbd/train" --dev "$data/swbd-whole-words/dev")
  else
    sets=(--train="$replay"/{meetings,consultations} --dev "$data/ami/dev")
  fi
  spread train "$here/conf/$model-stream.toml" --init "$exp/stream/$model" "${sets[@]}" --train="$replay"/{ami,calls} \
    --train "$data/disfl-qa/train" --train="$mined"/{spoken-2,written-2,some-written} -o "$models/stream"
fi

if run_stage 6 "scores"; then
  need_directory rev
  need_directory disfl-qa
  measure() {
    "${PYTHON:-python3}" "$here/../../bench/meaning.py" --model "$models/built-in" "$@"
  }
  calls=("$rev"/earnings22/subset10/nonverbatim_transcripts/*/*.nlp)
  {
    measure cases "$here"/../../tests/cases/{meaning,lookalikes,dictation,unseen}.tsv
    measure prose "$fluent"/prose-{dev,test}{,-plain}.txt
    measure seams --verbatim "$rev/earnings22/transcripts" "${calls[@]:5}"
    cut -d' ' -f2- "$data/disfl-qa/dev/text" | yodomi clean - --model "$models/built-in" >"$models/questions.txt"
    "${PYTHON:-python3}" "$here/../en/local/restored.py" "$disfl_qa/dev.json" "$data/disfl-qa/dev/text" "$models/questions.txt"
    for set in {"$data"/{ami,swbd}/,"$data"/en/{plain,joined}-}{dev,test}; do
      [[ ! -d $set ]] || measure deleted "$set"
    done
  } | tee "$models/meaning.txt"
fi
