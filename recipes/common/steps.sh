# shellcheck shell=bash
# Steps that run as jobs, and only when their output is missing or outdated.
# shellcheck disable=SC2154 # recipe.sh sets the options

words=(text annotations utt2spk utt2lang segments wav.scp reco2file_and_channel words.ctm pos intended conjunctions soft)
sounds=(feats.toml feats.scp cmvn.ark)

# spread COMMAND ARGUMENT...: like `yodomi COMMAND ARGUMENT...`, through --cmd. `features`, `tag`,
# `data teach` and a channel's folds run in shards; `score` and the rest of `train` are one job each.
spread() {
  local arguments=() output='' folder key
  while (($#)); do
    if [[ $1 == -o ]]; then output=$2 && shift; else arguments+=("$1"); fi
    shift
  done
  "spread_${arguments[0]}" "${arguments[@]}"
}

# once OUTPUT COMMAND...: runs a command here, unless OUTPUT was made from the same inputs.
once() {
  local output=$1 folder key
  begin "$output" "$output" "$(describe '' "${@:2}")" || return 0
  "${@:2}"
  finish
}

spread_features() {
  local set=$2
  begin "$set/features" "$set/feats.scp" "$(describe '' "$@" && newest_audio "$set")" || return 0
  run_jobs "$folder" "$key" "$nj" "$set/feats.@K@-of-$nj.shard" "$@" --shard "@K@/$nj"
  yodomi merge "$set"/feats.*-of-"$nj".shard
  finish
  rm "$set"/feats.*-of-*.{shard,ark}
}

spread_tag() {
  local k
  begin "$output" "$output" "$(describe sounds "$@" && newest_audio "$2")" || return 0
  local shard=$folder/@K@.${output##*.}
  run_jobs "$folder" "$key" "$nj" "$shard" "$@" --shard "@K@/$nj" -o "$shard"
  for ((k = 1; k <= nj; k++)); do cat "${shard//@K@/$k}"; done >"$folder/joined"
  mv "$folder/joined" "$output"
  finish
  rm "$folder"/*."${output##*.}"
}

spread_score() {
  local is_printed=${output:-yes}
  output=${output:-$exp/log/score-$(digest <<<"$*")/scores}
  if begin "$output" "$output" "$(describe '' "$@")"; then
    run_jobs "$folder" "$key" 1 "$output" "$@" -o "$output"
    finish
  fi
  [[ $is_printed != yes ]] || cat "$output"
}

# Of the `data` commands, only `teach` and `mine` are worth a cluster.
spread_data() {
  local k shards=()
  begin "$output" "$output/text" "$(describe sounds "${@:2}")" || return 0
  run_jobs "$folder" "$key" "$nj" "$folder/@K@/text" "$@" --shard "@K@/$nj" -o "$folder/@K@"
  for ((k = 1; k <= nj; k++)); do shards+=("$folder/$k"); done
  yodomi data combine "${shards[@]}" -o "$output"
  finish
  rm -r "${shards[@]}"
}

spread_train() {
  local hears='' checkpoint=$output/checkpoint.safetensors
  # Features that are made later must not outdate a model of text.
  if grep -qE 'tagger\.speech|prosody|fusion' <<<"$(settings "$2") ${*:3}"; then hears=sounds; fi
  begin "$output" "$output/model.safetensors" "$(describe "$hears" "$@")" || return 0
  if [[ -f $checkpoint && -f $folder/begun && $(<"$folder/begun") != "$key" ]]; then
    echo "$output: its settings or data have changed, so training starts again" >&2
    mv "$checkpoint" "$output/outdated-$(<"$folder/begun").safetensors"
  fi
  echo "$key" >"$folder/begun"
  if grep -qE "^system *= *[\"']channel" "$2"; then
    mkdir -p "$folder/folds"
    run_jobs "$folder/folds" "$key" "$nj" "$output/folds" "$@" --shard "@K@/$nj" -o "$output"
  fi
  run_jobs "$folder" "$key" 1 "$output/model.safetensors" "$@" -o "$output"
  finish
  rm -rf "$output/folds"
}

# begin NAME RESULT DESCRIPTION: sets the step's folder and key, and fails if RESULT is up to date.
begin() {
  folder=$(dirname "$1")/log/$(basename "$1")
  key=$(digest <<<"$3")
  [[ ! -e $2 || $(cat "$folder/done" 2>/dev/null) != "$key" ]] || return 1
  mkdir -p "$folder"
  rm -f "$folder/done"
}

finish() {
  echo "$key" >"$folder/done"
}

digest() {
  cksum | tr ' ' -
}

# describe [sounds] COMMAND ARGUMENT...: prints whatever decides a step's output: its arguments, and
# checksums of the files that they name. Of a directory, those are its tables or its model.
describe() {
  local name path tests=(-name model.safetensors -o -name '*.csv')
  for name in "${words[@]}" ${1:+"${sounds[@]}"}; do tests+=(-o -name "$name"); done
  printf '%s\n' "${@:2}"
  [[ $2 != tag ]] || yodomi --version
  { printf '%s\n' "${@:3}" && printf '%s\n' "${@:3}" | tr "=:[],'\"" '\n'; } | sort -u | while IFS= read -r path; do
    if [[ $path == "$output" || $path == data ]]; then
      continue
    elif [[ -d $path ]]; then
      find -L "$path" -maxdepth 2 -type f \( "${tests[@]}" \) -exec cksum {} + | LC_ALL=C sort
    elif [[ -f $path && $path == *.toml ]]; then
      settings "$path"
    elif [[ -f $path ]]; then
      cksum "$path"
    fi
  done
}

# settings FILE: a configuration without its comments and blank lines.
settings() {
  grep -vE '^[[:space:]]*(#|$)' "$1"
}

# newest_audio SET: when its audio last changed. Checksums of that would take as long as the features.
newest_audio() {
  local file newest=''
  [[ -f $1/wav.scp ]] || return 0
  while read -r _ file; do
    [[ ! -e $1/$file ]] || file=$1/$file
    [[ ! $file -nt $newest ]] || newest=$file
  done <"$1/wav.scp"
  [[ -z $newest ]] || date -r "$newest" +%s
}
