"""Python's values as the compiled half takes them, and back."""

import gc
import json
from collections.abc import Iterable
from os import PathLike
from typing import Any, Literal

Path = str | PathLike[str]
Lang = Literal["en", "ja"]


def _plain(number: Any) -> Any:
    # Recognisers leave NumPy's numbers in their results.
    if not hasattr(number, "tolist"):
        raise TypeError(f"{type(number).__name__} has no JSON form")
    return number.tolist()


to_json = json.JSONEncoder(default=_plain).encode


def from_json(texts: Iterable[str]) -> list[Any]:
    # The collector would walk these many new objects again and again, and none is garbage.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return [json.loads(text) for text in texts]
    finally:
        if collecting:
            gc.enable()


def _words(words: Iterable[str]) -> list[str]:
    return words.split(",") if isinstance(words, str) else list(words)


def choices(
    remove: Iterable[str] | None,
    threshold: float | None,
    keep: Iterable[str],
    fillers: Iterable[str],
) -> tuple[list[str] | None, float | None, list[str], list[str]]:
    return None if remove is None else _words(remove), threshold, _words(keep), _words(fillers)
