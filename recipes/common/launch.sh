# shellcheck shell=bash
# Runs the jobs of one step where --cmd says: here, under Slurm, or through a Kaldi script.

cmd=local      # or "slurm [SBATCH OPTION...]", or run.pl, slurm.pl or queue.pl with its options
nj=4           # the shards of each step
threads=       # of each shard: by default a share of this machine's cores, and 1 on a cluster
train_threads= # of a job that has no shards: by default all the cores, and --threads on a cluster

slurm_name=yodomi-$HOSTNAME-$$
started=()

# check_launcher: stops unless the options above can work.
check_launcher() {
  [[ $nj,${threads:-1},${train_threads:-1} =~ ^[1-9][0-9]*(,[1-9][0-9]*){2}$ ]] ||
    die "--nj, --threads and --train-threads must be numbers from 1"
  read -ra launcher <<<"$cmd"
  case ${launcher[0]-} in
  local) ;;
  slurm)
    command -v sbatch >/dev/null || die "--cmd slurm needs sbatch on the PATH"
    # Jobs that outlived the recipe would race with those of its next run.
    trap 'scancel --me --name "$slurm_name"' EXIT
    ;;
  *) command -v "${launcher[0]-}" >/dev/null || die "--cmd must be local, slurm or a program such as utils/run.pl, not \"$cmd\"" ;;
  esac
}

# run_jobs FOLDER KEY COUNT OUTPUT ARGUMENT...: runs `yodomi ARGUMENT...` with each number from 1 to
# COUNT in place of @K@. A job is left out if its OUTPUT exists and was made under the same KEY.
run_jobs() {
  local folder=$1 key=$2/$3 count=$3 output=$4 missing k
  missing=$(unfinished)
  [[ -n $missing ]] || return 0
  echo "${*:5}: $(($(wc -w <<<"$missing"))) of $count jobs, with logs in $folder" >&2
  for k in $missing; do rm -f "$folder/$k".{done,log}; done

  # A failure shows in the marks that the jobs leave, which also covers one that was killed.
  local each=${threads:-1}
  ((count > 1)) || each=${train_threads:-$each}
  case ${launcher[0]} in
  local) launch_here "${@:5}" || true ;;
  slurm) launch_slurm "${@:5}" ;;
  *) launch_kaldi "${@:5}" || true ;;
  esac

  # A network file system can take a moment to show the marks.
  [[ ${launcher[0]} == local || -z $(unfinished) ]] || sleep 5
  missing=$(unfinished)
  for k in $missing; do
    echo "$0: job $k of $count failed; its log is $folder/$k.log" >&2
    tail -n 3 "$folder/$k.log" 2>&1 | sed 's/^/  /' >&2 || true
  done
  [[ -z $missing ]] || die "run the recipe again to do only what is missing"
}

# alongside COMMAND...: on a cluster, starts a step without waiting for it. `await` waits for all.
alongside() {
  if [[ ${launcher[0]} == local ]]; then
    "$@"
  else
    "$@" &
    started+=($!)
  fi
}

await() {
  local step status=0
  for step in ${started[@]+"${started[@]}"}; do wait "$step" || status=1; done
  started=()
  return $status
}

# The rest uses the variables of run_jobs.

unfinished() {
  for ((k = 1; k <= count; k++)); do
    [[ -e ${output//@K@/$k} && $(cat "$folder/$k.done" 2>/dev/null) == "$key" ]] || echo "$k"
  done
}

# write_job ARGUMENT...: the script stands alone, since a queue need not pass the environment on.
write_job() {
  local name
  {
    printf '#!/usr/bin/env bash\nset -e\ncd %q\n' "$PWD"
    for name in ${!YODOMI_*}; do printf 'export %s=%q\n' "$name" "${!name}"; done
    printf 'folder=%q key=%q\n' "$folder" "$key"
    echo "command=($(printf '%q ' "$(command -v yodomi)" "$@" --threads "$each"))"
    cat <<'EOF'
k=${1:-$SLURM_ARRAY_TASK_ID}
[[ $(cat "$folder/$k.done" 2>/dev/null) != "$key" ]] || exit 0
echo "# $HOSTNAME: ${command[*]//@K@/$k}"
"${command[@]//@K@/$k}"
echo "$key" >"$folder/$k.done"
EOF
  } >"$folder/job.sh"
}

launch_here() {
  local cores=${SLURM_CPUS_PER_TASK:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)} jobs
  if ((count == 1)); then
    each=${train_threads:-$cores}
    write_job "$@"
    bash "$folder/job.sh" 1 2>&1 | tee "$folder/1.log" >&2
  else
    jobs=$(wc -w <<<"$missing")
    each=${threads:-$((cores > jobs ? cores / jobs : 1))}
    write_job "$@"
    # shellcheck disable=SC2016 # the inner shell expands them
    xargs -n 1 -P $((cores > each ? cores / each : 1)) bash -c 'bash "$0/job.sh" "$1" >"$0/$1.log" 2>&1 || true' "$folder" <<<"$missing"
  fi
}

launch_slurm() {
  local id queued since=$SECONDS
  write_job "$@"
  id=$(sbatch --parsable --job-name "$slurm_name" --array "${missing//$'\n'/,}" --cpus-per-task "$each" \
    --output "${folder//%/%%}/%a.log" "${launcher[@]:1}" "$folder/job.sh") || die "sbatch refused the jobs"
  # `sbatch --wait` would look ever more rarely. If the controller does not answer, the jobs may still run.
  while ! queued=$(squeue --me --noheader --name "$slurm_name" --format %F) || grep -qx "${id%%;*}" <<<"$queued"; do
    sleep $((SECONDS - since < 60 ? 1 : 10))
  done
}

# Kaldi's scripts take one range of numbers, so finished jobs within it start and stop at once.
launch_kaldi() {
  write_job "$@"
  "${launcher[@]}" --num-threads "$each" "JOB=${missing%%$'\n'*}:${missing##*$'\n'}" "$folder/JOB.log" \
    bash "$folder/job.sh" JOB >&2
}
