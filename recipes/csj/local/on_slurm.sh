#!/usr/bin/env bash
# Repeats under Slurm the run that miniature.sh has made in this directory, kills one of its jobs,
# and checks that the next run does only the rest, and ends with the same models and scores.
set -euo pipefail

recipe=$(cd "$(dirname "$0")/.." && pwd)
mkdir cluster bin
fail() {
  echo "$0: $*" >&2
  exit 1
}

# This stands in for yodomi, notes each job, and holds one until it is killed.
cat >bin/yodomi <<EOF
#!/usr/bin/env bash
[[ -z \${SLURM_JOB_ID-} ]] || echo "\$*" >>"$PWD/jobs.txt"
if [[ "\$*" == "features data/lectures/train "*" --shard 2/3 "* && ! -e "$PWD/victim" ]]; then
  echo "\$SLURM_ARRAY_JOB_ID"_2 >"$PWD/victim"
  sleep 600
fi
exec "$(command -v yodomi)" "\$@"
EOF
chmod +x bin/yodomi
PATH=$PWD/bin:$PATH

# Runs the recipe, whose jobs are then listed in jobs.txt.
run() {
  : >jobs.txt
  (cd cluster && "$recipe/run.sh" --csj ../corpus --dictionary ../dictionary --config "$recipe/conf/miniature.toml" \
    --cmd slurm --nj 3) >output 2>&1
}

run &
until [[ -s victim ]]; do
  kill -0 $! || fail "the recipe stopped early: $(cat output)"
  sleep 0.2
done
scancel "$(cat victim)"
wait $! && fail "the recipe missed the killed job"
grep -F "job 2 of 3 failed; its log is data/lectures/train/log/features/2.log" output || fail "$(cat output)"

run || fail "$(cat output)"
[[ $(grep -cE '^features data/lectures/(train|dev|test) ' jobs.txt) == 1 ]] || fail "finished shards ran again"
[[ $(grep -c '^train .*channel.toml .* --shard' jobs.txt) == 3 ]] || fail "the folds did not run as jobs"
for file in exp/test.txt exp/tables/test.txt exp/*/model.safetensors exp/*/test.jsonl data/lectures/*/{feats,cmvn}.ark; do
  cmp "$file" "cluster/$file"
done
echo "$(wc -l <jobs.txt) jobs under Slurm gave the same results"

run || fail "$(cat output)"
[[ ! -s jobs.txt ]] || fail "a finished recipe ran again: $(cat jobs.txt)"
