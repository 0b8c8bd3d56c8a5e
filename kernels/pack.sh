#!/usr/bin/env bash
# Gathers the program, the GPU tests and the benchmarks in target/gpu, and compresses them for a
# machine without Rust.
set -euo pipefail
cd "$(dirname "$0")/.."

# One command, so that the features are resolved once and nothing is built twice.
built=$(cargo build --release -p yodomi -p yodomi-bench --features cuda --bins --test cuda \
  --message-format json-render-diagnostics)
tests=$(grep -Po '"executable":"\K[^"]*/deps/cuda-[^"]*' <<<"$built")
mkdir -p target/gpu/deps
cp target/release/{yodomi,yodomi-bench,gpu-features} target/gpu/
cp "$tests" target/gpu/deps/tests
strip target/gpu/{yodomi,yodomi-bench,gpu-features,deps/tests}
tar -cJf target/gpu.tar.xz target/gpu
du -h target/gpu.tar.xz
