"""The parts of a data directory that synthesis reads and writes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Utterance:
    """An utterance of a prepared corpus."""

    id: str
    recording: str
    annotation: str
    times: list[tuple[float, float]]  # each token's start and end; empty if unknown
    intended: dict[int, str]


def rows(path: Path) -> list[tuple[str, str]]:
    """The keys and values of a Kaldi table, which may be absent."""
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return [(key, value) for key, _, value in (line.partition(" ") for line in lines)]


def read(directory: Path) -> list[Utterance]:
    """Reads a directory that `yodomi prepare` wrote."""
    annotations = rows(directory / "annotations")
    if not annotations:
        raise SystemExit(f"{directory}: no annotations; run yodomi prepare first")
    recordings = {key: value.split()[0] for key, value in rows(directory / "segments")}
    intended = {
        key: {int(index): word for index, word in (pair.split("=", 1) for pair in value.split())}
        for key, value in rows(directory / "intended")
    }
    times = defaultdict(list)
    for key, value in rows(directory / "words.ctm"):
        _, start, seconds, _ = value.split()
        times[key].append((float(start), float(start) + float(seconds)))
    return [
        Utterance(key, recordings.get(key, key), value, times[key], intended.get(key, {}))
        for key, value in annotations
    ]


def write(directory: Path, tables: Mapping[str, Iterable[tuple[str, str]]]) -> None:
    """Writes each table sorted by key, keeping the order of rows that share one."""
    for name, table in tables.items():
        lines = (f"{key} {value}\n" for key, value in sorted(table, key=lambda row: row[0]))
        (directory / name).write_text("".join(lines), encoding="utf-8", newline="\n")
