"""Times the paper-size network on a GPU beside PyTorch, then features, an epoch and each kernel.

A network's figure is the fastest of several runs after a warm-up, from frames in the host's memory
to labels there or to updated weights. PyTorch's is its best of the number types and modes. Only our
side has dropout, the CTC and guided-attention losses in training, and word times in tagging.

It needs no Rust: `kernels/pack.sh` builds the programs that it runs.
"""

import argparse
import csv
import math
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
import wave
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch_tagger import Shape, Tagger

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "target/gpu"
# The mean sentence of the paper's corpus, its vocabulary, and its length.
FRAMES, TOKENS, CHARACTERS, HOURS = 650, 35, 2748, 268
NUMBER_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}
PEER_SECONDS = 100


@dataclass(frozen=True)
class Plan:
    """The device, and how much it is given to do."""

    device: str = "cuda"
    jobs: tuple[tuple[str, int], ...] = (("train", 64), ("tag", 1), ("tag", 256))
    frames: int = FRAMES
    tokens: int = TOKENS
    repeats: int = 10
    files: int = 16_384
    recordings: int = 20
    sentences: int = 140
    passes: int = 55


# Shows that this script works, and measures nothing.
REHEARSAL = Plan("cpu", (("train", 2), ("tag", 1)), 8, 4, 1, 32, 1, 3, 2)


def emissions_of(tagger: Tagger, frames: Tensor, tokens: Tensor) -> Tensor:
    """The network for sequences of equal length, without the checks that would wait for the GPU."""
    values = tagger.encoder(frames)[0]
    inside = torch.ones_like(values[..., 0], dtype=torch.bool)
    first = torch.zeros_like(inside[:, 0], dtype=torch.long)
    ahead = tagger.decoders[0](tokens, values, inside, first)
    behind = tagger.decoders[1](tokens.flip(1), values, inside, first + values.shape[1] - 1)
    emissions: Tensor = tagger.output(tagger.upper(torch.cat([ahead, behind.flip(1)], 2))[0])
    return emissions.float()


def captured(run: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """`run` as a CUDA graph."""
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):  # type: ignore[no-untyped-call]
        for _ in range(3):
            run()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = run()

    def replay() -> Tensor:
        graph.replay()
        return result

    return replay


def pytorch(plan: Plan, job: str, batch: int, number_type: str, mode: str) -> float:
    shape, device, is_gpu = Shape(), plan.device, plan.device == "cuda"
    host_frames = torch.randn(batch, plan.frames, shape.features, pin_memory=is_gpu)
    with torch.device(device):
        tagger, embedding = Tagger(shape), torch.nn.Embedding(CHARACTERS, shape.embedding)
        frames, lengths = host_frames.to(device), torch.full((batch,), plan.tokens)
        tokens, paths = (
            torch.randint(high, (batch, plan.tokens)) for high in (CHARACTERS, shape.states)
        )
    if job == "tag":
        # Weights of the products' own type spare a cast at every run.
        for network in (tagger, embedding):
            network.to(NUMBER_TYPES[number_type])
    parameters = [*tagger.parameters(), *embedding.parameters()]
    optimiser = torch.optim.Adadelta(parameters, foreach=True, capturable=is_gpu)
    if "compile" in mode:
        for decoder in tagger.decoders:
            decoder.step = torch.compile(decoder.step, dynamic=False)  # type: ignore[arg-type, assignment]

    def step() -> Tensor:
        with torch.set_grad_enabled(job == "train"):
            with torch.autocast(device, NUMBER_TYPES[number_type]):
                inputs = frames.to(embedding.weight.dtype)
                emissions = emissions_of(tagger, inputs, embedding(tokens))
            if job == "tag":
                return tagger.viterbi(emissions)
            optimiser.zero_grad()
            loss = tagger.loss(emissions, paths, lengths) / (batch * plan.tokens)
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimiser.step()
            return loss.detach()

    run, times = captured(step) if "graph" in mode else step, []
    for _ in range(plan.repeats + 1):
        start = time.perf_counter()
        frames.copy_(host_frames, non_blocking=True)
        run().cpu()
        times.append(time.perf_counter() - start)
    return min(times)


def best_peer(plan: Plan, job: str, batch: int) -> tuple[float, str]:
    """CUDA graphs in each number type, or failing those eager; then compiled, in the best type."""
    results: list[tuple[float, str, str]] = []

    def attempt(number_type: str, mode: str) -> None:
        # A process of its own, since a failed capture spoils the context.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            outcome = pool.apply_async(pytorch, (plan, job, batch, number_type, mode))
            try:
                results.append((outcome.get(PEER_SECONDS), number_type, mode))
                print(job, batch, *results[-1], file=sys.stderr)
            except Exception as error:
                print(job, batch, number_type, mode, repr(error), file=sys.stderr)

    for mode in ("graph", "eager"):
        for number_type in NUMBER_TYPES if not results else ():
            attempt(number_type, mode)
    if not results:
        return math.nan, "none ran"
    _, number_type, mode = min(results)
    if plan.device == "cuda":
        attempt(number_type, f"compile+{mode}")
    seconds, number_type, mode = min(results)
    return seconds, f"{number_type}, {mode}"


def ours(plan: Plan, *command: object) -> str:
    environment = os.environ | {"DEVICE": plan.device}
    return subprocess.check_output(list(map(str, command)), env=environment, text=True)


def network_command(plan: Plan, job: str, batch: int, repeats: int) -> list[object]:
    return [PROGRAMS / "yodomi-bench", job, batch, plan.frames, plan.tokens, repeats]


def networks(plan: Plan, with_peer: bool) -> None:
    print("| Job | Batch | Yodomi, ms | PyTorch, ms | Its best | Ratio |\n" + "|---" * 6 + "|")
    for job, batch in plan.jobs:
        own = 1000 * float(ours(plan, *network_command(plan, job, batch, plan.repeats)))
        seconds, variant = best_peer(plan, job, batch) if with_peer else (math.nan, "not run")
        peer = 1000 * seconds
        print(f"| {job} | {batch} | {own:.1f} | {peer:.1f} | {variant} | {peer / own:.1f}× |")


def kernels(plan: Plan) -> None:
    """Where the GPU's time goes in a job's first run, by Nsight Compute."""
    for job, batch in plan.jobs:
        profiler = ["ncu", "--clock-control=none", "--cache-control=none", "--print-units=base"]
        profiler += ["--metrics=gpu__time_duration.sum", "--csv"]
        lines = ours(plan, *profiler, *network_command(plan, job, batch, 0)).splitlines()
        launches, nanoseconds = Counter[str](), Counter[str]()
        for row in csv.DictReader(line for line in lines if line.startswith('"')):
            name = row["Kernel Name"][:70]
            launches[name] += 1
            nanoseconds[name] += round(float(row["Metric Value"].replace(",", "")))
        print(f"{job} {batch}: {nanoseconds.total() / 1e6:.2f} ms in {launches.total()} launches")
        for name, total in nanoseconds.most_common(20):
            print(f"{total / 1e6:8.2f} ms {launches[name]:5} × {name}")


def features(plan: Plan) -> None:
    """The kernels from memory to memory, then the command on a file for each sentence."""
    if plan.device == "cuda":
        print(f"Features in memory: {float(ours(plan, PROGRAMS / 'gpu-features')):,.0f}× real time")
    with tempfile.TemporaryDirectory() as folder:
        directory, distinct = Path(folder, "data"), min(plan.files // 2, 256)
        mean_seconds = write_corpus(plan, directory, distinct, 1) / distinct
        for name in ("segments", "utt2spk", "utt2lang", "annotations"):
            (directory / name).unlink()

        def seconds_for(files: int, *options: str) -> float:
            for name in ("wav.scp", "text"):
                lines = (f"u{n:06} r{n % distinct:03}.wav\n" for n in range(files))
                (directory / name).write_text("".join(lines))
            (directory / "feats.ark").unlink(missing_ok=True)
            start = time.perf_counter()
            ours(plan, PROGRAMS / "yodomi", "features", directory, *options)
            return time.perf_counter() - start

        for options in (f"{plan.device} --compress", plan.device, "cpu --compress"):
            few, many = (
                seconds_for(files, "--device", *options.split()) for files in (distinct, plan.files)
            )
            print(
                f"Features of {plan.files} files with --device {options}: "
                f"{plan.files * mean_seconds / many:,.0f}× real time; "
                f"{(plan.files - distinct) * mean_seconds / (many - few):,.0f}× once started"
            )


def write_corpus(plan: Plan, directory: Path, recordings: int, sentences: int) -> float:
    """Random characters over noise, in sentences from half to one and a half times the mean.

    Returns its seconds.
    """
    random, seconds = np.random.default_rng(0), 0.0
    tables: dict[str, list[str]] = {
        name: [] for name in ("wav.scp", "segments", "text", "utt2spk", "utt2lang", "annotations")
    }
    directory.mkdir()
    for recording in (f"r{number:03}" for number in range(recordings)):
        end = 0.0
        for sentence, scale in enumerate(random.uniform(0.5, 1.5, sentences)):
            key, start, end = f"{recording}-{sentence:03}", end, end + scale * plan.frames / 100
            text = "".join(
                map(chr, 0x4E00 + random.integers(CHARACTERS, size=round(scale * plan.tokens)))
            )
            tables["segments"].append(f"{key} {recording} {start:.2f} {end:.2f}")
            tables["text"].append(f"{key} {text}")
            tables["annotations"].append(f"{key} {{F {text[:2]}}}{text[2:]}")
            tables["utt2spk"].append(f"{key} {recording}")
            tables["utt2lang"].append(f"{key} ja")
        tables["wav.scp"].append(f"{recording} {recording}.wav")
        with wave.open(str(directory / f"{recording}.wav"), "wb") as audio:
            audio.setparams((1, 2, 16000, 0, "NONE", ""))
            audio.writeframes(
                random.integers(-9000, 9000, int(16000 * (end + 0.01)), np.int16).tobytes()
            )
        seconds += end
    for name, lines in tables.items():
        (directory / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return seconds


def epoch(plan: Plan) -> None:
    """Runs the real training command over five hours of speech, many times in one epoch."""
    with tempfile.TemporaryDirectory() as folder:
        train, dev = Path(folder, "train"), Path(folder, "dev")
        yodomi: list[str | Path] = [PROGRAMS / "yodomi", "--device", plan.device]
        for directory, recordings in ((train, plan.recordings), (dev, 1)):
            write_corpus(plan, directory, recordings, plan.sentences)
            subprocess.run([*yodomi, "features", directory, "--compress"], check=True)
        command = [*yodomi, "train", ROOT / "recipes/swbd/conf/paper.toml", "--dev", dev]
        command += [f"--train={train}"] * plan.passes + ["-o", folder, "--set=training.epochs=1"]
        command.append(f"--set=training.batch-tokens={64 * TOKENS}")
        query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
        mebibytes = 0
        with Path(folder, "log").open("w+") as log:
            training = subprocess.Popen(command, stderr=log)
            while training.poll() is None:
                if plan.device == "cuda":
                    mebibytes = max(mebibytes, int(subprocess.check_output(query).split()[0]))
                time.sleep(1)
            log.seek(0)
            messages = log.read()
    found = re.search(r"(\d+) tokens/s", messages)
    if training.returncode or not found:
        sys.exit(messages)
    speed = int(found[1])
    timed = plan.passes * plan.recordings * plan.sentences * plan.tokens / speed
    print(
        f"An epoch of {HOURS} hours: {HOURS * 360_000 / FRAMES * TOKENS / speed:.0f} s, "
        f"extrapolated from {timed:.0f} s; {mebibytes * 2**20 / 1e9:.1f} GB"
    )


def main() -> None:
    parts: dict[str, Callable[[Plan], None]] = {
        "networks": lambda plan: networks(plan, not arguments.no_peer),
        "features": features,
        "epoch": epoch,
        "kernels": kernels,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--no-peer", action="store_true", help="leave PyTorch out")
    parser.add_argument("--passes", type=int, help="the epoch's length, in five hours")
    parser.add_argument("--rehearse", action="store_true", help="tiny sizes on the CPU")
    arguments = parser.parse_args()
    plan = REHEARSAL if arguments.rehearse else Plan()
    print("PyTorch", torch.__version__)
    for part in arguments.parts:
        parts[part](replace(plan, passes=arguments.passes or plan.passes))


if __name__ == "__main__":
    main()
