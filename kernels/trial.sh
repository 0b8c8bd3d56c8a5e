#!/usr/bin/env bash
# Tests and measures everything on a GPU, with the programs that pack.sh gathered.
#
#   kernels/trial.sh LOGS [ROUND | STAGE]...
#
# Each stage writes LOGS/STAGE.log and has a time limit, and a failure does not stop the next.
# The stages of a round have nine minutes at most between them. The default is every round.
# shellcheck disable=SC2317 # The stages are called by name.
set -uo pipefail

rounds=(
  [1]="tests speed memcheck racecheck"
  [2]="peer epoch"
  [3]="devices errors paper kernels"
)
declare -A seconds=(
  [tests]=180 [speed]=100 [memcheck]=120 [racecheck]=120
  [peer]=360 [epoch]=170
  [devices]=250 [errors]=90 [paper]=120 [kernels]=60
)

script=$(realpath "$0")
logs=$(realpath -m "${1:?usage: kernels/trial.sh LOGS [ROUND | STAGE]...}")
shift
cd "$(dirname "$script")/.." || exit
tests=target/gpu/deps/tests speech=target/gpu/speech conf=recipes/swbd/conf
PATH=$PWD/target/gpu:$PATH
export PYTHONUNBUFFERED=1

# A process for each test, since a GPU's fault spoils the rest of its process.
stage_tests() {
  local name failed=
  for name in $($tests --list | sed -n 's/: test$//p'); do
    timeout --foreground 60 "$tests" --include-ignored --exact "$name" 2>&1 || failed+=" $name"
  done
  echo "Failed:${failed:- none}"
  [[ ! $failed ]]
}

sanitize() {
  compute-sanitizer --error-exitcode 1 --print-limit 20 --report-api-errors no "$@" \
    "$tests" --ignored --test-threads 1 operations:: features:: \
    --skip full_size --skip out_of_memory
}
stage_memcheck() { sanitize --tool memcheck; }
# cuBLAS's kernels would take most of the time.
stage_racecheck() { sanitize --tool racecheck --kernel-name-exclude=kns={gemm,gemv,nvjet,cutlass}; }

stage_speed() { python bench/gpu.py networks features --no-peer; }
stage_peer() { python bench/gpu.py networks; }
stage_epoch() { python bench/gpu.py epoch; }
stage_kernels() { python bench/gpu.py kernels; }

need_speech() {
  local part
  for part in train dev; do
    [[ -f $speech/$part/feats.toml ]] ||
      yodomi features "$speech/$part" --sample-rate 8000 || exit
  done
}

stage_devices() {
  need_speech
  python bench/devices.py "$conf/small.toml" "$speech/train" "$speech/dev"
}

paper=(yodomi train "$conf/paper.toml" --train "$speech/train" --dev "$speech/dev" --device cuda)

# Whether the paper's network learns with its own optimiser, and with AdamW.
stage_paper() {
  need_speech
  local adamw='optimiser="adamw", learning-rate=0.001, epsilon=1e-8, schedule="linear", clip=1.0'
  # An hour makes too few of the usual batches.
  local short='epochs=8, patience=8, batch-tokens=140'
  "${paper[@]}" -o "$scratch/own" --set "training={$short}" &&
    "${paper[@]}" -o "$scratch/adamw" --set "training={$short, $adamw}"
}

# says TEXT COMMAND...: the command must fail, and its message must hold the text.
says() {
  ! "${@:2}" 2>"$scratch/message" && cat "$scratch/message" && grep -q "$1" "$scratch/message"
}

# Runs a command while all but 1.5 GB of the GPU's memory is taken.
crowded() {
  python -c 'import subprocess, sys, torch
taken = torch.empty(torch.cuda.mem_get_info()[0] - 1_500_000_000, dtype=torch.uint8, device="cuda")
sys.exit(subprocess.call(sys.argv[1:]))' "$@"
}

stage_errors() {
  need_speech
  local train=("${paper[@]}" -o "$scratch" --set "training={epochs=6, batch-tokens=2240}")
  set -ex
  says "no NVIDIA GPU" env CUDA_VISIBLE_DEVICES= "${train[@]}"
  says "there is no GPU 99" yodomi tag "$speech/dev" --device cuda:99
  "${train[@]}" &
  until [[ -f $scratch/checkpoint.safetensors ]]; do kill -0 $! && sleep 0.2 || exit; done
  kill $!
  wait $! || true
  cp "$scratch/checkpoint.safetensors" "$scratch/before"
  says "the GPU is out of memory" crowded "${train[@]}"
  cmp "$scratch/checkpoint.safetensors" "$scratch/before"
  "${train[@]}" 2>&1 | tee "$scratch/log"
  grep -q resuming "$scratch/log"
}

# `timeout` runs programs, not functions, so each stage is another run of this script.
if [[ ${TRIAL_STAGE-} ]]; then
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  "stage_$TRIAL_STAGE"
  exit
fi

stages=()
(($#)) || set -- "${!rounds[@]}"
for name in "$@"; do
  [[ $name == [1-3] ]] && name=${rounds[name]}
  for stage in $name; do
    [[ ${seconds[$stage]-} ]] || { echo "no stage $stage; there are: ${rounds[*]}" >&2 && exit 2; }
    stages+=("$stage")
  done
done

if [[ target/gpu.tar.xz -nt target/gpu/unpacked ]]; then
  tar -xf target/gpu.tar.xz && touch target/gpu/unpacked
fi
# cuBLAS and NVRTC may be only in PyTorch's packages, or in a toolkit that is not on the path.
packages=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
for directory in "$packages"/nvidia/{cu13,cublas,cuda_nvrtc}/lib /usr/local/cuda/lib64; do
  [[ -d $directory ]] && export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$directory
done
# The kernels of this tree, so that a change to them needs no new build.
export YODOMI_KERNELS=$PWD/kernels/cuda

mkdir -p "$logs"
nvidia-smi -L
summary=() status=0
for stage in "${stages[@]}"; do
  start=$SECONDS
  TRIAL_STAGE=$stage timeout -k 3 "${seconds[$stage]}" "$script" "$logs" >"$logs/$stage.log" 2>&1
  case $? in
    0) outcome=finished ;;
    124 | 137) outcome="ran out of time" status=1 ;;
    *) outcome=FAILED status=1 ;;
  esac
  summary+=("$stage: $outcome after $((SECONDS - start)) s")
  echo "== ${summary[-1]}"
  tail -n 24 "$logs/$stage.log" | cut -c -200
done
printf '%s\n' "== Summary" "${summary[@]}"
exit $status
