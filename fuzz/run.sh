#!/usr/bin/env bash
# Usage: fuzz/run.sh SECONDS [TARGET...]
# Fuzzes each target for so long, in 1 GB of memory, then prints the totals of all runs so far.
# Corpora and findings are kept in $FUZZ_DIR. $FUZZER names a program that is already built.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
seconds=${1:?usage: $0 SECONDS [TARGET...]}
shift
: "${FUZZ_DIR:=$here/target/runs}"

if [[ ! -v FUZZER ]]; then
  cp -u "$here/../Cargo.lock" "$here"
  RUSTC_WRAPPER=$here/instrument.sh cargo build --release --manifest-path "$here/Cargo.toml"
  FUZZER=$here/target/release/yodomi-fuzz
fi
mapfile -t all < <("$FUZZER" 2>/dev/null)
(($#)) || set -- "${all[@]}"

# Runs the fuzzer until its time is up or it dies, and adds a line to the file "totals".
run_once() (
  ulimit -v $((1 << 20))
  # Many targets write files, which must not wait for a disk.
  TMPDIR=$(mktemp -dp /dev/shm 2>/dev/null || mktemp -d)
  export TMPDIR MALLOC_ARENA_MAX=1 YODOMI_LOG=off YODOMI_FUZZ=$1
  TIMEFORMAT='%R %U %S'
  seeds=()
  [[ ! -d $here/seeds/$1 ]] || seeds=("$here/seeds/$1")
  { time "$FUZZER" -max_total_time="$2" -timeout=0 -report_slow_units=86400 -print_final_stats=1 \
    -artifact_prefix=findings/ corpus "${seeds[@]}" &>log || true; } 2>&1 | tail -1 >timing
  rm -r "$TMPDIR"
  awk 'FILENAME == "timing" { wall = $1; cpu = $2 + $3 }
    $3 == "cov:" { edges = $4 }
    /number_of_executed_units/ { inputs = $2 }
    END { print inputs + 0, wall, cpu, edges + 0; exit !inputs }' timing log >>totals
)

for target; do
  mkdir -p "$FUZZ_DIR/$target"
  cd "$FUZZ_DIR/$target"
  end=$((SECONDS + seconds))
  while ((SECONDS < end)); do
    run_once "$target" $((end - SECONDS)) || { tail log >&2 && exit 2; }
  done
done

cd "$FUZZ_DIR"
printf '%-16s %12s %8s %8s %7s %9s\n' target executions 'wall s' 'CPU s' edges findings
for target in "${all[@]}"; do
  [[ -f $target/totals ]] || continue
  found=$(find "$target/findings" -type f ! -name '*.txt' | wc -l)
  awk -v target="$target" -v found="$found" '{ inputs += $1; wall += $2; cpu += $3; if ($4) edges = $4 }
    END { printf "%-16s %12d %8d %8d %7d %9d\n", target, inputs, wall, cpu, edges, found }' "$target/totals"
done
! find . -path '*/findings/*' ! -name '*.txt' | sort | grep .
