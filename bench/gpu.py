"""Times the paper-size network on a GPU beside PyTorch, then features and an epoch.

Each figure is the fastest of several runs after a warm-up, from frames in the host's memory to
labels there or to updated weights. PyTorch's is its best of the number types and modes. Only our
side computes the CTC and guided-attention losses in training, and word times in tagging.

It needs no Rust: `kernels/pack.sh` builds the programs that it runs.
"""

import argparse
import itertools
import math
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch_tagger import Shape, Tagger

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "target/gpu"
# The mean sentence of the paper's corpus, its vocabulary, and its length.
FRAMES, TOKENS, CHARACTERS, HOURS = 650, 35, 2748, 268
JOBS = [("train", 64), ("tag", 1), ("tag", 256)]
REPEATS = 10
NUMBER_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}
MODES = ["eager", "graph", "compile+graph"]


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


def pytorch(job: str, batch: int, number_type: str, mode: str, device: str = "cuda") -> float:
    shape, is_gpu = Shape(), device == "cuda"
    host_frames = torch.randn(batch, FRAMES, shape.features, pin_memory=is_gpu)
    with torch.device(device):
        tagger, embedding = Tagger(shape), torch.nn.Embedding(CHARACTERS, shape.embedding)
        frames, lengths = host_frames.to(device), torch.full((batch,), TOKENS)
        tokens, paths = (
            torch.randint(high, (batch, TOKENS)) for high in (CHARACTERS, shape.states)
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
            loss = tagger.loss(emissions, paths, lengths) / (batch * TOKENS)
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimiser.step()
            return loss.detach()

    run, times = captured(step) if "graph" in mode else step, []
    for _ in range(REPEATS + 1):
        start = time.perf_counter()
        frames.copy_(host_frames, non_blocking=True)
        run().cpu()
        times.append(time.perf_counter() - start)
    return min(times)


def best_peer(job: str, batch: int, modes: list[str]) -> tuple[float, str]:
    """Each variant has its own process, since a failed capture spoils the context."""
    results = [(math.nan, "none ran")]
    for number_type, mode in itertools.product(NUMBER_TYPES, modes):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            outcome = pool.submit(pytorch, job, batch, number_type, mode)
        print(
            job, batch, number_type, mode, outcome.exception() or outcome.result(), file=sys.stderr
        )
        if not outcome.exception():
            results.append((outcome.result(), f"{number_type}, {mode}"))
    return min(results[1:] or results)


def ours(program: str, *arguments: object) -> float:
    command = [str(part) for part in (PROGRAMS / program, *arguments)]
    return float(subprocess.check_output(command, env=os.environ | {"DEVICE": "cuda"}))


def write_corpus(directory: Path, recordings: int, sentences: int) -> None:
    """Random characters over noise, in sentences from half to one and a half times the mean."""
    random = np.random.default_rng(0)
    tables: dict[str, list[str]] = {
        name: [] for name in ("wav.scp", "segments", "text", "utt2spk", "utt2lang", "annotations")
    }
    directory.mkdir()
    for recording in (f"r{number:03}" for number in range(recordings)):
        end = 0.0
        for sentence, scale in enumerate(random.uniform(0.5, 1.5, sentences)):
            key, start, end = f"{recording}-{sentence:03}", end, end + scale * FRAMES / 100
            text = "".join(
                map(chr, 0x4E00 + random.integers(CHARACTERS, size=round(scale * TOKENS)))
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
                random.integers(-9000, 9000, int(16000 * (end + 1)), np.int16).tobytes()
            )
    for name, lines in tables.items():
        (directory / name).write_text("\n".join(lines) + "\n", encoding="utf-8")


def epoch(passes: int) -> str:
    """Runs the real training command over five hours of speech, `passes` times in one epoch."""
    with tempfile.TemporaryDirectory() as folder:
        train, dev = Path(folder, "train"), Path(folder, "dev")
        yodomi: list[str | Path] = [PROGRAMS / "yodomi", "--device", "cuda"]
        for directory, recordings, sentences in ((train, 20, 140), (dev, 1, 20)):
            write_corpus(directory, recordings, sentences)
            subprocess.run([*yodomi, "features", directory], check=True)
        command = [*yodomi, "train", ROOT / "recipes/swbd/conf/paper.toml", "--dev", dev]
        command += [f"--train={train}"] * passes + ["-o", folder, "--set=training.epochs=1"]
        command.append(f"--set=training.batch-tokens={64 * TOKENS}")
        query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
        mebibytes = 0
        with Path(folder, "log").open("w+") as log:
            training = subprocess.Popen(command, stderr=log)
            while training.poll() is None:
                mebibytes = max(mebibytes, int(subprocess.check_output(query).split()[0]))
                time.sleep(1)
            log.seek(0)
            messages = log.read()
    found = re.search(r"(\d+) tokens/s", messages)
    if training.returncode or not found:
        sys.exit(messages)
    speed = int(found[1])
    timed, whole = passes * 20 * 140 * TOKENS / speed, HOURS * 360_000 / FRAMES * TOKENS / speed
    return f"{whole:.0f} s, extrapolated from {timed:.0f} s; {mebibytes * 2**20 / 1e9:.1f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--modes", nargs="*", choices=MODES, default=MODES, help="the peer's; none skips it"
    )
    parser.add_argument("--passes", type=int, default=50, help="the epoch's length; 0 skips it")
    arguments = parser.parse_args()

    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    print(
        "| Job | Batch | Yodomi, ms | PyTorch, ms | Its best | Ratio |\n|---|---|---|---|---|---|"
    )
    for job, batch in JOBS:
        own = 1000 * ours("yodomi-bench", job, batch, FRAMES, TOKENS, REPEATS)
        seconds, variant = best_peer(job, batch, arguments.modes)
        peer = 1000 * seconds
        print(
            f"| {job} | {batch} | {own:.1f} | {peer:.1f} | {variant} | {peer / own:.1f}× |",
            flush=True,
        )
    print(f"Features: {ours('gpu-features'):,.0f}× real time", flush=True)
    if arguments.passes:
        print(f"An epoch of {HOURS} hours: {epoch(arguments.passes)}")


if __name__ == "__main__":
    main()
