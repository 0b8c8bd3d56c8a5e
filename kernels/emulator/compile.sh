#!/usr/bin/env bash
# For driver.cpp: compile.sh FILE LIBRARY [MACRO...] builds a file of kernels for the host.
set -euo pipefail
source=$EMULATOR/../cuda/$1 library=$EMULATOR_BUILD/$2
shift 2
[[ -f $library && -z $(find "$source" "$EMULATOR"/../cuda/*.cuh "$EMULATOR"/*.h -newer "$library") ]] && exit
{
    echo "#include \"$source\""
    grep -Pzo '\nKERNEL\s+(__launch_bounds__\(.*?\)\s+)?\K\w+' "$source" | xargs -0 printf 'EXPORT(%s)\n'
} | g++ -std=c++17 -O1 -fno-strict-aliasing -fsanitize=alignment,bounds -fno-sanitize-recover=all \
    -shared -fPIC -Wl,-Bsymbolic -include "$EMULATOR/hardware.h" "$@" -x c++ - \
    -L"$EMULATOR_BUILD" -lcuda -o "$library.$$"
mv "$library.$$" "$library"
