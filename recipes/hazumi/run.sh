#!/usr/bin/env bash
# Fillers, backchannels and fragments in the Hazumi dialogues, and the built-in Japanese model.
# RESULTS has the scores. It needs libhtsengine1 and ../common/requirements-ja.txt.
#
#   --hazumi DIR      the ELAN files of github.com/ouktlab/Hazumi1712, 1911, 2010, 2012 and 2105
#   --dictionary DIR  the source of NAIST-jdic; by default from Debian's mecab-naist-jdic-eucjp
#   --stage N, --stop-stage N, --data DIR, --exp DIR

here=$(dirname "$0")
hazumi=
dictionary=/usr/share/mecab/dic/naist-jdic-eucjp
# shellcheck source=recipes/common/recipe.sh
. "$here/../common/recipe.sh"

# The corpus tags both kinds as (F).
merged=(--merge filler+backchannel)

# train NAME OPTION...
train() {
  spread train "$here/conf/$1.toml" --dev "$data/hazumi/dev" -o "$exp/$1" "${@:2}"
}

if run_stage 0 "data directories"; then
  need_directory hazumi
  yodomi prepare hazumi "$hazumi" "$data/hazumi"
fi

if run_stage 1 "generated text"; then
  need_directory dictionary
  PYTHONPATH=$common "${PYTHON:-python3}" "$here/local/generate.py" \
    "$data/hazumi/train" "$dictionary" "$data/generated"
fi

if run_stage 2 "synthetic speech and its features"; then
  speak "$data/hazumi" "$data/synthetic" --lang ja --train-hours 2.5 --dev-hours 0.4 --test-fragments 0
  make_features "$data/synthetic" 8000
fi

if run_stage 3 "the tagger"; then
  train pretrain --set "parts.dictionary=$dictionary" --train "$data/generated/rich"
  train tagger --set "parts.dictionary=$dictionary" --init "$exp/pretrain" \
    --train "$data/hazumi/train" --train "$data/generated/lean" --train "$data/synthetic/train"
fi

if run_stage 4 "the channel, and the fusion of both"; then
  train channel --set "parts.dictionary=$dictionary" --train "$data/hazumi/train"
  # Fragments are too few to hold any back, so the second pass learns its weights from dev.
  train fused --train "$data/hazumi/dev" \
    --set "parts.tagger=$exp/tagger/model.safetensors" \
    --set "parts.channel=$exp/channel/model.safetensors"
fi

if run_stage 5 "their scores"; then
  for system in tagger fused; do
    spread tag "$data/hazumi/test" --model "$exp/$system" --no-guards -o "$exp/$system/test.jsonl"
  done
  spread tag "$data/hazumi/test" --model "$exp/fused" -o "$exp/fused/guarded.jsonl"
  spread tag "$data/synthetic/test" --model "$exp/fused" --no-guards --retime --no-audio -o "$exp/fused/read.jsonl"
  spread tag "$data/synthetic/test" --model "$exp/fused" --no-guards --retime -o "$exp/fused/heard.jsonl"
  {
    spread score "$data/hazumi/test" "$exp"/{tagger/test,fused/test,fused/guarded}.jsonl "${merged[@]}"
    spread score "$data/synthetic/test" "$exp"/fused/{read,heard}.jsonl "${merged[@]}"
  } | tee "$exp/test.txt"
fi

if run_stage 6 "the six models of Tanaka et al., on the synthetic speech"; then
  train_tables "$here/conf/small.toml" "$data/synthetic" "$exp/tables"
fi

if run_stage 7 "their tables"; then
  score_tables "$data/synthetic/test" "$exp/tables" "${merged[@]}" | tee "$exp/tables/test.txt"
fi

# It needs ../common/requirements-teacher.txt. The built-in model stays untaught, since the gain is not significant.
if run_stage 8 "multilingual BERT as a teacher, and three students"; then
  fine_tune google-bert/bert-base-multilingual-cased "$exp/encoder" --train "$data/hazumi/train:2" \
    --dev "$data/hazumi/dev" --as-written --fluent 1 --frozen 3 --batch 512
  yodomi data subset "$data/hazumi/dev" --random 1200 -o "$data/dev-a"
  yodomi data subset "$data/hazumi/dev" --utterances "$data/dev-a/text" --exclude -o "$data/dev-b"
  make_teacher "$exp/encoder" "$exp/teacher" --train "$data/dev-a" --dev "$data/dev-b" \
    --set 'tagger.kinds=["filler", "fragment", "backchannel"]' --set 'select=["filler", "fragment"]'
  # BERT knows no readings and misses most fragments, so the tagger has two votes of three.
  spread data teach "$data/hazumi/train" --model="$exp"/{teacher,tagger,tagger} -o "$data/taught"
  for seed in 1 2 3; do
    spread train "$here/conf/tagger.toml" --set "parts.dictionary=$dictionary" --init "$exp/tagger" \
      --train="$data"/{taught,generated/lean,synthetic/train} --dev "$data/hazumi/dev" -o "$exp/student$seed" \
      --set "training={epochs=1, learning-rate=0.001, seed=$seed}" --set keep-init=0.3
  done
  for system in tagger student{1,2,3}; do
    spread tag "$data/hazumi/dev" --model "$exp/$system" --no-guards -o "$exp/$system/dev.jsonl"
  done
  spread score "$data/hazumi/dev" "$exp"/{tagger,student1,student2,student3}/dev.jsonl "${merged[@]}" |
    tee "$exp/students.txt"
fi
