#!/usr/bin/env bash
# The tagger that no non-commercial data touches, which ../fluent/run.sh makes into the built-in
# model en-open. First run stage 0 of ../ami/run.sh, with the same --data and without
# --audio. The teacher needs ../common/requirements-teacher.txt.
#
#   --disfl-qa DIR   github.com/google-research-datasets/Disfl-QA
#   --gum DIR        GUM's academic, bio, news and voyage documents as text, a sentence on each line:
#                    github.com/amir-zeldes/gum
#   --earnings DIR   the transcripts of Earnings-22: github.com/revdotcom/speech-datasets
#   --primock DIR    the transcripts of PriMock57: github.com/babylonhealth/primock57
#   --wordnet DIR    WordNet 3.0's data files, as in Debian's wordnet-base
#   --encoder NAME   on Hugging Face; sentence-transformers/all-MiniLM-L6-v2 tries the chain quickly
#   --stage N, --stop-stage N, --data DIR, --exp DIR

here=$(dirname "$0")
disfl_qa=
gum=
earnings=
primock=
wordnet=/usr/share/wordnet
encoder=FacebookAI/roberta-base
# shellcheck source=recipes/common/recipe.sh
. "$here/../common/recipe.sh"

sets=$data/en
taught=$data/taught-open
models=$exp/en-open

if run_stage 0 "data"; then
  for option in disfl-qa gum earnings primock wordnet; do need_directory $option; done
  yodomi prepare disfl-qa "$disfl_qa" "$data/disfl-qa"
  yodomi prepare earnings22 "$earnings" "$data/earnings22"
  yodomi prepare primock57 "$primock" "$data/primock57"
  PYTHONPATH=$common "${PYTHON:-python3}" "$here/../en/local/stumbles.py" "$gum" "$wordnet" "$earnings" "$sets"
  yodomi data subset "$sets/generated" --first 22000 -o "$sets/generated-half"
  yodomi data subset "$data/ami/dev" --random 4000 -o "$sets/ami-dev-a"
  yodomi data subset "$data/ami/dev" --utterances "$sets/ami-dev-a/text" --exclude --random 1200 -o "$sets/ami-dev-b"
fi

if run_stage 1 "the teacher's encoder"; then
  fine_tune "$encoder" "$models/encoder" --train "$data/ami/train:2" --train "$data/disfl-qa/train:0.4" \
    --train "$sets/generated:0.1" --train "$sets/echoes:0.2" --dev "$data/ami/dev" --batch 768
fi

if run_stage 2 "the teacher's labels"; then
  make_teacher "$models/encoder" "$models/teacher" --train "$sets/ami-dev-a" --dev "$sets/ami-dev-b"
  for corpus in primock57 ami earnings22; do
    teach "$models/teacher" "$data/$corpus/unlabelled" "$taught/$corpus"
  done
fi

if run_stage 3 "the tagger"; then
  PYTHONPATH=$common "${PYTHON:-python3}" "$here/../en/local/rewordings.py" "$data/ami/train" "$taught"/{ami,primock57} \
    --tries 25000 -o "$sets/reworded-open"
  spread train "$here/conf/tagger.toml" --train "$data/ami/train" --train "$data/ami/train" \
    --train "$data/disfl-qa/train" --train "$taught/ami" --train "$taught/earnings22" --train "$taught/primock57" \
    --train "$sets/generated" --train "$sets/echoes" --train "$sets/reworded-open" \
    --dev "$data/ami/dev" --dev "$data/disfl-qa/dev" -o "$models/tagger"
fi

if run_stage 4 "scores, without the verdict and with it; on Switchboard too, if ../en/run.sh has prepared it"; then
  for set in {"$data"/{ami,swbd}/,"$sets"/{plain,written}-}{dev,test}; do
    [[ -d $set ]] || continue
    echo "# $set"
    out=$models/tagged/${set#"$data"/}
    spread tag "$set" --model "$models/tagger" --no-guards -o "$out/tagger.jsonl"
    spread tag "$set" --model "$models/tagger" -o "$out/guarded.jsonl"
    spread score "$set" "$out"/{tagger,guarded}.jsonl --preset whole-words
  done | tee "$models/scores.txt"
fi
