#!/usr/bin/env bash
# Checks the CUDA code without a GPU: compiles every kernel for Ampere and Hopper, lints the host
# code, and runs the GPU tests on the emulator. Installs nvcc into TOOLKIT with micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."

toolkit=${TOOLKIT:-$PWD/target/cuda-toolkit}
if [[ ! -x $toolkit/bin/nvcc ]]; then
  micromamba create -qy -p "$toolkit" -c conda-forge cuda-version=13.0 \
    cuda-nvcc-tools cuda-nvcc-impl cuda-nvrtc cuda-cudart-dev
fi

compile() {
  "$toolkit/bin/nvcc" -ccbin g++ -std=c++17 -Werror all-warnings -cubin -o /dev/null "$@"
}
for architecture in sm_80 sm_90; do
  for file in kernels/cuda/*.cu; do
    compile -arch=$architecture "$file"
  done
  for file in kernels/cuda/{layers,lstm_step,attention}.cu; do
    compile -arch=$architecture -DBF16=0 -DGROUPS=2 "$file"
  done
done

cargo clippy --workspace --all-targets --features cuda -- -D warnings
LD_LIBRARY_PATH=$toolkit/lib cargo test -p yodomi-kernels --features cuda -- --ignored
cargo test --features cuda --test cuda --no-run
kernels/emulator/run.sh cargo test --features cuda --test cuda -- --include-ignored --skip full_size
