# shellcheck shell=bash
# What every run.sh shares. Set the recipe's variables to their defaults, then source this file:
# `--some-name VALUE` on the command line then replaces the variable some_name.

set -euo pipefail

stage=0       # the first stage to run
stop_stage=99 # the last
data=data
exp=exp
common=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=recipes/common/launch.sh
. "$common/launch.sh"
# shellcheck source=recipes/common/steps.sh
. "$common/steps.sh"

die() {
  echo "$0: $*" >&2
  exit 1
}

while (($#)); do
  name=${1#--}
  name=${name//-/_}
  if [[ $1 != --* || $# -lt 2 || ! $name =~ ^[a-z_]+$ || -z ${!name+set} ]]; then
    # The recipe's opening comment is its usage.
    sed -n '2,/^$/s/^# \{0,1\}//p' "$0" >&2
    echo '  --cmd local|slurm|PROGRAM, --nj N, --threads N, --train-threads N   see docs/clusters.md' >&2
    [[ $1 == --help || $1 == -h ]] && exit 0
    exit 2
  fi
  printf -v "$name" %s "$2"
  shift 2
done

command -v yodomi >/dev/null || die "yodomi is not on the PATH; install it with: cargo install --path ."
check_launcher
mkdir -p "$data" "$exp"
# What a recipe passes on to another that it calls.
# shellcheck disable=SC2034
shared_options=(--data "$data" --exp "$exp" --cmd "$cmd" --nj "$nj" --threads "$threads" --train-threads "$train_threads")

# run_stage NUMBER TITLE: succeeds if that stage is to run.
run_stage() {
  ((stage <= $1 && $1 <= stop_stage)) && echo "== Stage $1: $2" >&2
}

# need_directory OPTION: stops unless that option names a directory.
need_directory() {
  local variable=${1//-/_}
  [[ -d ${!variable} ]] || die "--$1 must name a directory; the top of this script says which"
}

# make_features DIR RATE: for its train, dev and test sets.
make_features() {
  for part in train dev test; do
    alongside spread features "$1/$part" --kind full --sample-rate "$2" --compress
  done
  await
}

# speak SOURCE TARGET [OPTION...]: gives the sets in SOURCE synthetic speech.
speak() {
  PYTHONPATH=$common once "$2" "${PYTHON:-python3}" -m synthetic "$@"
}

# fine_tune ENCODER OUTPUT OPTION...: fine-tunes a pretrained text encoder; see docs/teacher.md.
fine_tune() {
  PYTHONPATH=$common once "$2" "${PYTHON:-python3}" -m teacher "$1" -o "$2" "${@:3}"
}

# make_teacher ENCODER OUTPUT OPTION...: makes a model of a fine-tuned encoder.
make_teacher() {
  spread train "$common/conf/teacher.toml" --set "parts.encoder=$1" -o "$2" "${@:3}"
}

# teach MODEL SOURCE TARGET: gives a set the model's soft labels.
teach() {
  spread data teach "$2" --model "$1" -o "$3"
}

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

# The rows of Tables IV and V of Tanaka et al. (2019), each with its change to a configuration.
# The row "location" is the last of both tables.
table_rows=(
  "lexical"
  "acoustic tagger.speech.columns=acoustic"
  "prosodic tagger.speech.columns=prosodic"
  "uniform tagger.speech.attention=uniform"
  "content tagger.speech.attention=content"
  "location tagger.speech.attention=location"
)

# train_tables CONFIG DIR OUTPUT: trains every row on the same text. CONFIG ends with its
# [tagger.speech] table, which the lexical row leaves out.
train_tables() {
  mkdir -p "$3"
  sed '/^\[tagger.speech\]/,$d' "$1" >"$3/lexical.toml"
  for row in "${table_rows[@]}"; do
    read -r name change <<<"$row"
    local system=("$3/lexical.toml")
    [[ -z $change ]] || system=("$1" --set "$change")
    alongside spread train "${system[@]}" --train "$2/train" --dev "$2/dev" -o "$3/$name"
  done
  await
}

# score_tables SET MODELS [SCORE OPTION...]: prints both tables for one data directory, and a control.
score_tables() {
  local set=$1 models=$2 out
  shift 2
  out=$models/$(basename "$set")
  mkdir -p "$out"
  for row in "${table_rows[@]}"; do
    alongside spread tag "$set" --model "$models/${row%% *}" --no-guards --retime -o "$out/${row%% *}.jsonl"
  done
  alongside spread tag "$set" --model "$models/location" --no-guards --retime --precision f32 -o "$out/location-f32.jsonl"

  # The control gives each utterance the audio of the one before it.
  yodomi data combine "$set" -o "$out/shifted"
  awk '{ id[NR] = $1; at[NR] = $2 } END { for (n = 1; n <= NR; n++) print id[n], at[(n + NR - 2) % NR + 1] }' \
    "$set/feats.scp" >"$out/shifted/feats.scp"
  alongside spread tag "$out/shifted" --model "$models/location" --no-guards --retime -o "$out/other-audio.jsonl"
  await

  echo "# Table IV: inputs, each compared with the lexical model"
  spread score "$set" "$out"/{lexical,acoustic,prosodic,location}.jsonl "$@"
  echo "# Table V: attention, each compared with uniform weights"
  spread score "$set" "$out"/{uniform,content,location}.jsonl "$@"
  echo "# Controls: another utterance's audio, and f32 in place of int8"
  spread score "$set" "$out"/{location,other-audio,location-f32}.jsonl "$@"
}
