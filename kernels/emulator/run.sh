#!/usr/bin/env bash
# Runs a command with an emulated GPU in place of NVIDIA's libraries. Needs Linux and g++.
set -euo pipefail
EMULATOR=$(cd "$(dirname "$0")" && pwd)
EMULATOR_BUILD=$EMULATOR/../../target/emulator
export EMULATOR EMULATOR_BUILD
mkdir -p "$EMULATOR_BUILD"
driver=$EMULATOR_BUILD/libcuda.so
if [[ ! $driver -nt $EMULATOR/driver.cpp || ! $driver -nt $EMULATOR/threads.h ]]; then
    g++ -std=c++17 -O2 -shared -fPIC "$EMULATOR/driver.cpp" -o "$driver"
    ln -sf libcuda.so "$EMULATOR_BUILD/libcublas.so"
    ln -sf libcuda.so "$EMULATOR_BUILD/libnvrtc.so"
fi
LD_LIBRARY_PATH=$EMULATOR_BUILD exec "$@"
