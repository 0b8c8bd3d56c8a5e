"""Loading the synthesisers' shared libraries. Starting a process per utterance would cost more
than the synthesis."""

import ctypes
import ctypes.util
from functools import cache


@cache
def library(name: str, package: str) -> ctypes.CDLL:
    path = ctypes.util.find_library(name)
    if path is None:
        raise FileNotFoundError(f"lib{name} is missing: install {package}")
    return ctypes.CDLL(path, mode=ctypes.RTLD_GLOBAL)
