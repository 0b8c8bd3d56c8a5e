#!/usr/bin/env bash
# The experiment of Tanaka et al. (2019) on the Corpus of Spontaneous Japanese, and then fusion.
# It has run only on the invented corpus of local/miniature.sh.
#
#   --csj DIR         the corpus, from NINJAL: its TRN or SDB files, and its WAV files
#   --dictionary DIR  the source of NAIST-jdic; by default from Debian's mecab-naist-jdic-eucjp
#   --config FILE     of the six models: conf/paper.toml
#   --stage N, --stop-stage N, --data DIR, --exp DIR

here=$(dirname "$0")
csj=
dictionary=/usr/share/mecab/dic/naist-jdic-eucjp
config=$here/conf/paper.toml
# shellcheck source=recipes/common/recipe.sh
. "$here/../common/recipe.sh"

sets=$data/lectures
# The corpus tags both kinds as (F).
merged=(--merge filler+backchannel)

# choose SOURCE SET PATTERN: makes a set of the recordings that match, and lists them in SET.list.
choose() {
  cut -d' ' -f2 "$data/csj/$1/segments" | sort -u | grep -E "$3" >"$sets/$2.list"
  once "$sets/$2" yodomi data subset "$data/csj/$1" --recordings "$sets/$2.list" -o "$sets/$2"
}

# count SET PAPER'S FIGURES: prints two rows of Tables II and III.
count() {
  yodomi stats "$sets/$1" --labels file --to csv | awk -F, -v set="$1" '
    NR == 1 { for (n = 1; n <= NF; n++) at[$n] = n }
    END { print set, "ours", $at["tokens"], $at["utterances"], sprintf("%.1f", $at["seconds"] / 3600),
      $at["filler"] + $at["backchannel"], $at["fragment"] }'
  echo "$1 paper $2"
}

# train CONFIG SET NAME [OPTION...]
train() {
  spread train "$1" --train "$sets/$2" --dev "$sets/dev" -o "$exp/$3" "${@:4}"
}

if ((stage <= 4 && stop_stage >= 4)); then
  need_directory dictionary # now, and not after days of training
fi

if run_stage 0 "data directories"; then
  need_directory csj
  # A lecture that cannot be read is named and counted, and the others are still written.
  yodomi prepare csj "$csj" "$data/csj" || [[ -f $data/csj/train/wav.scp ]]
  # The paper lists no lectures. These are the academic (A) and other (M) talks that Kaldi trains
  # on. One in fifty is kept for the fusion's second pass, and no other model sees it.
  mkdir -p "$sets"
  choose train train '^[AM].*([^27].|[27][^5])$'
  choose train held-out '^[AM].*[27]5$'
  choose dev dev '^[AM]'
  once "$sets/test" yodomi data combine "$data/csj/eval1" "$data/csj/eval2" -o "$sets/test"
  {
    echo "set counts characters sentences hours fillers fragments"
    count train "5M 149K 268 203K 42K"
    count dev "53K 2K 3 2029 536"
    count test "88K 3K 5 2749 701"
  } | xargs printf '%-6s %-6s %11s %10s %6s %8s %10s\n' | tee "$exp/counts.txt"
fi

if run_stage 1 "features"; then
  make_features "$sets" 16000
  spread features "$sets/held-out" --kind full --sample-rate 16000 --compress
fi

if run_stage 2 "the paper's six models"; then
  train_tables "$config" "$sets" "$exp/tables"
fi

if run_stage 3 "its Tables IV and V"; then
  score_tables "$sets/test" "$exp/tables" "${merged[@]}" | tee "$exp/tables/test.txt"
fi

if run_stage 4 "the tagger with readings, the channel and the language models"; then
  train "$config" train tagger --init "$exp/tables/location" \
    --set "tagger.inputs=['readings']" --set "parts.dictionary=$dictionary"
  train "$here/../hazumi/conf/channel.toml" train channel --set "parts.dictionary=$dictionary"
  train "$here/conf/lstm.toml" train lstm-forward
  train "$here/conf/lstm.toml" train lstm-backward --set lstm-lm.backward=true
fi

if run_stage 5 "their fusion"; then
  train "$here/conf/fused.toml" held-out fused \
    --set "parts.tagger=$exp/tagger/model.safetensors" \
    --set "parts.channel=$exp/channel/model.safetensors" \
    --set "parts.lstm=['$exp/lstm-forward/model.safetensors', '$exp/lstm-backward/model.safetensors']"
fi

if run_stage 6 "its scores, each compared with the tagger's"; then
  for system in tagger fused; do
    spread tag "$sets/test" --model "$exp/$system" --no-guards -o "$exp/$system/test.jsonl"
  done
  spread score "$sets/test" "$exp"/{tagger,fused}/test.jsonl "$exp/tables/test/location.jsonl" \
    "${merged[@]}" | tee "$exp/test.txt"
fi
