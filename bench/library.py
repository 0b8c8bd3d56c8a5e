"""library.py FUNCTION FILE: prints the seconds of a call of the package, for everything.py."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import soundfile  # type: ignore[import-untyped]
import yodomi


def main(name: str, file: str) -> None:
    arguments: tuple[Any, ...]
    if name == "features":
        arguments = soundfile.read(file, dtype="int16")
    else:
        text = Path(file).read_text("utf-8")
        if name == "stream":
            arguments = ([json.loads(line) for line in text.splitlines()],)
        elif file.endswith(".json"):
            arguments = (json.loads(text),)
        else:
            arguments = (text.splitlines() if name.endswith("_batch") else text,)
        # This loads the model.
        list(yodomi.stream(["hello"]) if name == "stream" else yodomi.tag("Hello."))
    start = time.perf_counter()
    result = getattr(yodomi, name)(*arguments)
    if name == "stream":
        list(result)
    print(time.perf_counter() - start, file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
