"""Times every command, format, model and interface on a tiny, a usual and a large input.

It needs GNU time, ffmpeg, the Python package, and `cargo build --release --workspace`.
"""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import inputs
from transcripts import FORMATS

ROOT = Path(__file__).resolve().parent.parent
# The usual size is an hour's talk in text, and five minutes of audio.
SIZES = [
    inputs.Size("tiny", 1, 1),
    inputs.Size("usual", 10_000, 300),
    inputs.Size("large", 100_000, 3000),
]
MOST_GROWTH = 11
# The best of so many runs counts, or of those that begin within so many seconds.
RUNS, REPEAT_SECONDS = 3, 5
OUTPUTS = [
    "colour",
    "bracket",
    "csj",
    "conll",
    "html",
    "textgrid",
    "elan",
    "chat",
    "rttm",
    "audacity",
]
TRAIN = "--train data --dev ../tiny/data -o out"
ONE_EPOCH = "--set training.epochs=1"


@dataclass
class Case:
    """A shell command, which runs in the folder of each size."""

    command: str
    # What it is compared with.
    baseline: str | None = None
    # Later cases read what it writes.
    prepares: bool = False
    # It prints its own time, which leaves out starting Python and loading the model.
    times_itself: bool = False


def cases() -> list[Case]:
    clean, tag = "yodomi clean plain.txt", "yodomi tag plain.txt"
    shards = "for k in 1 2; do yodomi features speech --compress --shard $k/2; done"
    return [
        Case(clean),
        *(
            Case(f"yodomi clean {name}", clean)
            for name in [*list(FORMATS)[1:], "one-line.txt", "many/*"]
        ),
        Case(tag),
        *(Case(f"yodomi tag words.ctm --to {name}", tag) for name in OUTPUTS),
        *(
            Case(f"{tag} {options}", tag)
            for options in ["--model en-open", "--no-rerank", "--nbest 10"]
        ),
        Case("yodomi stats plain.txt", tag),
        Case("yodomi tag data -o tagged.jsonl", tag, prepares=True),
        Case("yodomi clean japanese.txt"),
        Case("yodomi clean japanese.trn", "yodomi clean japanese.txt"),
        Case("yodomi stream <live.jsonl"),
        Case("yodomi stream --model en-open-stream <plain.txt"),
        Case(f"{clean} --punctuate"),
        *(
            Case(f"rust {call} plain.txt", other, times_itself=True)
            for call, other in [("clean", clean), ("tag", tag)]
        ),
        *(
            Case(f"python {call} {name}", other, times_itself=True)
            for call, name, other in [
                ("clean", "plain.txt", clean),
                ("clean_batch", "plain.txt", clean),
                ("clean", "whisper.json", clean),
                ("tag", "plain.txt", tag),
                ("tag_batch", "plain.txt", tag),
                ("stream", "live.jsonl", "yodomi stream <live.jsonl"),
                ("features", "sound.wav", "yodomi features sound.wav -o out.npy"),
            ]
        ),
        Case("yodomi score data tagged.jsonl tagged.jsonl"),
        Case("yodomi score data tagged.jsonl --align"),
        Case("yodomi score data tagged.jsonl --to html"),
        Case("yodomi prepare own own out"),
        Case("yodomi data validate data"),
        Case("yodomi data export data"),
        Case("yodomi data split data 1 -o out"),
        Case("yodomi data subset data --random 100000 -o out"),
        Case("yodomi data combine data data --prefix a,b -o out"),
        Case("yodomi data teach data --model en -o out", tag),
        *(
            Case(f"yodomi features sound.{ending} -o out.npy")
            for ending in ["wav", "sph", *inputs.ENCODINGS]
        ),
        *(
            Case(f"yodomi features sound.wav --kind {kind} -o out.npy")
            for kind in ["fbank", "pitch"]
        ),
        Case("yodomi tag sound.ctm --audio sound.flac"),
        Case("yodomi tag sound.txt --audio sound.flac"),
        Case("yodomi tag sound.ctm --audio sound.flac --to html"),
        Case("yodomi tag speech"),
        Case(shards, prepares=True),
        Case("yodomi merge speech/*.shard", prepares=True),
        Case("yodomi tag speech --retime"),
        Case("yodomi tag short.txt --audio short.wav --listen"),
        Case("yodomi tag short.wav --listen"),
        Case("yodomi cut short.wav short.ctm -o out.wav"),
        *(
            Case(f"yodomi cut sound.{it} --cuts cuts.txt -o out.{it}")
            for it in ["wav", "flac", "mp3"]
        ),
        *(
            Case(f"yodomi train {config} {TRAIN} {options}".strip())
            for config, options in [
                ("swbd/conf/repairs.toml", f"{ONE_EPOCH} --set tagger.pos-weight=0"),
                ("swbd/conf/lstm-small.toml", ONE_EPOCH),
                ("swbd/conf/channel.toml", ""),
                ("stream/conf/first.toml", ONE_EPOCH),
                ("--init en", ONE_EPOCH),
            ]
        ),
        Case("yodomi models"),
    ]


@dataclass
class Measure:
    seconds: float
    megabytes: float


def spent_by_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(case: Case, folder: Path, threads: int, cpu_time: bool) -> Measure | None:
    """The best of some runs; nothing if the command fails, as training does on one sentence."""
    command = re.sub(r"\w+/conf/", lambda found: f"{ROOT}/recipes/{found[0]}", case.command)
    command = re.sub("^rust", "library", command)
    command = re.sub("^python", f"{sys.executable} {ROOT}/bench/library.py", command)
    environment = os.environ | {"RAYON_NUM_THREADS": str(threads)}
    runs: list[Measure] = []
    begun = time.perf_counter()
    while len(runs) < RUNS and time.perf_counter() - begun < REPEAT_SECONDS:
        shutil.rmtree(folder / "out", ignore_errors=True)
        start, spent = time.perf_counter(), spent_by_children()
        timed = ["/usr/bin/time", "-f", "%M", "sh", "-c", command]
        done = subprocess.run(
            timed,
            cwd=folder,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        seconds = spent_by_children() - spent if cpu_time else time.perf_counter() - start
        *log, kilobytes = done.stderr.splitlines()
        if done.returncode:
            print(f"{folder.name}: {case.command}: {log[-2:]}", file=sys.stderr)
            return None
        runs.append(
            Measure(float(log[-1]) if case.times_itself else seconds, int(kilobytes) / 1024)
        )
    return min(runs, key=lambda run: run.seconds)


def row(case: Case, results: dict[str, list[Measure | None]]) -> str:
    own = results[case.command]
    cells = [f"{1000 * one.seconds:,.{int(one.seconds < 0.01)}f}" if one else "-" for one in own]
    _, usual, large = own
    if usual and large:
        growth = large.seconds / max(usual.seconds, 1e-4)
        cells += [f"{growth:.1f}×" + " !" * (growth > MOST_GROWTH)]
        cells += [f"{usual.megabytes:.0f}, {large.megabytes:.0f}"]
        baseline = results.get(case.baseline or "", [None])[-1]
        cells += [f"{baseline.seconds / large.seconds:.0%}" if baseline else ""]
    name = case.command.replace("yodomi ", "").split(f" {TRAIN}")[0]
    return f"| `{name}` | " + " | ".join(cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english", type=Path, help="a data directory with annotations")
    parser.add_argument("japanese", type=Path, help="a data directory")
    parser.add_argument(
        "speech", type=Path, help="an English one with audio, segments and word times"
    )
    parser.add_argument("--only", default="", help="the cases that match this regular expression")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is not idle")
    parser.add_argument("--programs", type=Path, default=ROOT / "target/release")
    parser.add_argument(
        "--keep", type=Path, help="a folder in which the inputs stay for the next run"
    )
    options = parser.parse_args()
    os.environ["PATH"] = f"{options.programs.resolve()}{os.pathsep}{os.environ['PATH']}"
    sources = inputs.Sources(options.english, options.japanese, options.speech)

    with tempfile.TemporaryDirectory() as temporary:
        folders = [(options.keep or Path(temporary)) / size.name for size in SIZES]
        for size, folder in zip(SIZES, folders, strict=True):
            if not folder.exists():
                folder.mkdir(parents=True)
                inputs.write_text(sources, size, folder)
                inputs.write_audio(sources, size, folder)
            (folder / "speech/feats.scp").unlink(missing_ok=True)
        print("| Command | Tiny, ms | Usual | Ten times | Growth | Memory, MB | Speed |")
        print("|---" * 7 + "|")
        results: dict[str, list[Measure | None]] = {}
        rows = [case for case in cases() if case.prepares or re.search(options.only, case.command)]
        for case in sorted(rows, key=lambda case: case.times_itself):
            results[case.command] = [
                measure(case, it, options.threads, options.cpu_time) for it in folders
            ]
            print(row(case, results), flush=True)


if __name__ == "__main__":
    main()
