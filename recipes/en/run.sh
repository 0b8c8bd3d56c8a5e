#!/usr/bin/env bash
# The fused English model, which ../fluent/run.sh makes into the built-in one.
# First run stages 0 to 2 of ../swbd/run.sh, ../swbd/local/run_channel.sh, and stages 0 and 1 of
# ../en-open/run.sh, with the same --data and --exp, and without --audio.
#
#   --disfl-qa DIR   github.com/google-research-datasets/Disfl-QA
#   --stage N, --stop-stage N, --data DIR, --exp DIR

here=$(dirname "$0")
disfl_qa=
# shellcheck source=recipes/common/recipe.sh
. "$here/../common/recipe.sh"

sets=$data/en
models=$exp/en
held_out=$data/swbd-johnson/held-out.list

if run_stage 0 "data"; then
  need_directory disfl-qa
  yodomi data subset "$sets/generated" --utterances "$sets/generated-half/text" --exclude --first 8000 -o "$sets/generated-rest"
  yodomi data subset "$data/swbd/train" --speakers "$held_out" --exclude -o "$sets/train-less"
  yodomi data subset "$data/swbd/train" --speakers "$held_out" -o "$sets/held-out"
  yodomi data subset "$data/swbd-whole-words/train" --speakers "$held_out" -o "$sets/timed-held-out"
  yodomi data subset "$data/swbd-whole-words/train" --speakers "$held_out" --exclude -o "$sets/timed-train"
  yodomi data subset "$data/swbd-zayats/train" --speakers "$held_out" -o "$sets/zayats-held-out"
  PYTHONPATH=$common "${PYTHON:-python3}" "$here/local/rewordings.py" "$sets/train-less" -o "$sets/reworded"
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
  spread train "$here/conf/tagger.toml" "${speech[@]}" --train "$sets/generated" \
    "${dev[@]}" --dev "$data/swbd/dev" --dev "$data/synthetic/dev" -o "$models/first"
fi

if run_stage 2 "more plain and unsegmented text, and fluent speech that repeats itself"; then
  spread train "$here/conf/tagger.toml" --init "$models/first" "${speech[@]}" --train "$sets/generated-half" \
    --train "$sets/echoes" --train "$sets/joined-train" "${dev[@]}" --dev "$data/swbd/dev" --dev "$sets/joined-dev" \
    -o "$models/tagger" --set 'select=["reparandum"]' --set 'training={epochs=2, learning-rate=0.0007, seed=2}' \
    --set 'augmentation={join=0.15, plain=0.6, drop-fragments=0.6, drop-times=0.5}' --set tagger.dropout=0.25
fi

if run_stage 3 "the teacher: en-open's encoder, fine-tuned further on Switchboard"; then
  fine_tune "$exp/en-open/encoder" "$models/encoder" --train "$sets/train-less:1.1" --train "$data/disfl-qa/train:0.15" \
    --train "$sets/generated:0.03" --train "$sets/echoes:0.1" --dev "$sets/plain-dev" --fluent 0.35 --seed 2
  yodomi data subset "$sets/held-out" --random 2500 -o "$sets/head-a"
  yodomi data subset "$sets/zayats-held-out" --random 2500 --seed 2 -o "$sets/head-b"
  yodomi data subset "$sets/plain-held-out" --random 3500 --seed 3 -o "$sets/head-c"
  yodomi data subset "$sets/plain-dev" --random 3000 -o "$sets/head-dev"
  make_teacher "$models/encoder" "$models/teacher" --train="$sets"/head-{a,b,c} --dev "$sets/head-dev"
fi

if run_stage 4 "the teacher's labels"; then
  for corpus in primock57 ami earnings22; do
    teach "$models/teacher" "$data/$corpus/unlabelled" "$data/taught/$corpus"
  done
  teach "$models/teacher" "$sets/timed-train" "$sets/taught-swbd"
  teach "$models/teacher" "$sets/reworded" "$sets/taught-reworded"
fi

if run_stage 5 "the student, and then more unsegmented text"; then
  always=(--train="$data"/{ami,disfl-qa,synthetic}/train --train "$data/taught/ami")
  written=(--train="$sets"/{generated-half,echoes})
  spread train "$here/conf/student.toml" --init "$models/tagger" --train="$sets"/{taught-swbd,train-less} "${always[@]}" \
    --train="$data"/taught/{earnings22,primock57} --train "$sets/taught-reworded" "${written[@]}" \
    "${dev[@]}" --dev "$data/swbd/dev" -o "$models/student"
  spread train "$here/conf/student.toml" --init "$models/student" --train="$sets"/{taught-swbd,joined-train} "${always[@]}" \
    --train "$data/taught/primock57" "${written[@]}" "${dev[@]}" --dev "$data/swbd/dev" --dev "$sets/joined-dev" \
    --set 'training={epochs=1, learning-rate=0.0008, seed=4}' --set augmentation.join=0.4 --set tagger.dropout=0.25 \
    --set keep-init=0.45 -o "$models/final"
fi

if run_stage 6 "the channel, and the fusion"; then
  spread train "$here/conf/channel.toml" --train "$sets/train-less" --train "$data/disfl-qa/train" \
    --dev "$sets/plain-dev" -o "$models/channel"
  spread train "$here/conf/fused.toml" --set "parts.tagger=$models/final" --set "parts.channel=$models/channel" \
    --train="$sets"/{held-out,plain-held-out,timed-held-out,joined-held-out,generated-rest} "${dev[@]}" -o "$models/fused"
fi

if run_stage 7 "scores: the fused model, its tagger alone, and with the verdict"; then
  fused=(--model "$models/fused")
  for set in {"$sets"/{plain,joined}-,"$data"/{swbd-whole-words,swbd,ami}/}{dev,test} "$data/disfl-qa/dev" "$sets"/written-{dev,test}; do
    echo "# $set"
    out=$models/tagged/${set#"$data"/}
    spread tag "$set" "${fused[@]}" --no-guards -o "$out/fused.jsonl"
    spread tag "$set" "${fused[@]}" --no-guards --no-rerank -o "$out/tagger.jsonl"
    spread tag "$set" "${fused[@]}" -o "$out/guarded.jsonl"
    spread score "$set" "$out"/{fused,tagger,guarded}.jsonl --preset whole-words
  done | tee "$models/scores.txt"
  cut -d' ' -f2- "$data/disfl-qa/dev/text" | yodomi clean - --model "$models/fused" >"$models/questions.txt"
  "${PYTHON:-python3}" "$here/local/restored.py" "$disfl_qa/dev.json" "$data/disfl-qa/dev/text" "$models/questions.txt"
fi

if run_stage 8 "the teacher, fused with the channel and the LSTM language models"; then
  spread train "$here/../swbd/conf/fused.toml" --set "parts.tagger=$models/teacher" --set "parts.channel=$exp/johnson/channel" \
    --set "parts.lstm=['$exp/johnson/lstm-forward', '$exp/johnson/lstm-backward']" --set fusion.sure=0.03 \
    --train "$sets/zayats-held-out" --dev "$sets/head-dev" -o "$models/teacher-fused"
  for set in zayats/dev zayats/test johnson/test; do
    echo "# swbd-$set"
    for model in teacher teacher-fused; do
      spread tag "$data/swbd-$set" --model "$models/$model" --no-guards -o "$models/tagged/swbd-$set/$model.jsonl"
    done
    spread score "$data/swbd-$set" "$models/tagged/swbd-$set"/teacher{,-fused}.jsonl --preset "${set%/*}"
  done | tee "$models/teacher.txt"
fi
