"""The option --avx2 of the benchmarks, which holds Yodomi and every peer to AVX2.

onnxruntime has no setting for that, so avx2.c hides the newer instructions from all alike.
It needs Linux and a C compiler.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

LIBRARY = "hold-to-avx2.so"
# The C library chooses its memcpy before anything that is preloaded runs.
TUNABLES = "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW,-AVX512DQ,-AVX512CD"


def is_held() -> bool:
    """Whether this process sees only AVX2. PyTorch then emulates bf16, far too slowly to try."""
    return os.environ.get("LD_PRELOAD", "").endswith(LIBRARY)


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """The script's arguments. With --avx2, the script starts again under the restriction."""
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2")
    arguments = parser.parse_args()
    if is_held() or not arguments.avx2:
        return arguments
    with tempfile.TemporaryDirectory() as folder:
        library, source = Path(folder, LIBRARY), Path(__file__).with_name("avx2.c")
        # With initfirst it starts before the libraries that look at the processor as they load.
        flags = ["-O2", "-shared", "-fPIC", "-Wl,-z,initfirst"]
        subprocess.run(["cc", *flags, source, "-o", library], check=True)
        held = os.environ | {"LD_PRELOAD": str(library), "GLIBC_TUNABLES": TUNABLES}
        sys.exit(subprocess.call([sys.executable, *sys.orig_argv[1:]], env=held))
