"""Times the paper-size network beside PyTorch and onnxruntime, on one thread and on all.

Each figure is the fastest of several runs after a warm-up; PyTorch's is the better of f32 and
bf16. Our training step also computes the CTC and guided-attention losses, which the peer lacks.
"""

import argparse
import os
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import instructions
import onnxruntime  # type: ignore[import-untyped]
import torch
from onnxruntime.quantization import quantize_dynamic  # type: ignore[import-untyped]
from torch_tagger import Shape, Tagger

ROOT = Path(__file__).resolve().parent.parent
# The mean sentence of the paper's corpus, and its vocabulary.
FRAMES, TOKENS, CHARACTERS = 650, 35, 2748


def fastest(run: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def ours(job: str, batch: int, threads: int, repeats: int) -> float:
    sizes = [str(size) for size in (batch, FRAMES, TOKENS, repeats)]
    command = [str(ROOT / "target/release/yodomi-bench"), job, *sizes]
    return float(
        subprocess.check_output(command, env=os.environ | {"RAYON_NUM_THREADS": str(threads)})
    )


def pytorch(job: str, batch: int, threads: int, repeats: int) -> float:
    torch.set_num_threads(threads)
    shape = Shape()
    tagger, embedding = Tagger(shape), torch.nn.Embedding(CHARACTERS, shape.embedding)
    parameters = [*tagger.parameters(), *embedding.parameters()]
    optimiser = torch.optim.Adadelta(parameters, foreach=True)
    frames = torch.randn(batch, FRAMES, shape.features)
    tokens, paths = (torch.randint(high, (batch, TOKENS)) for high in (CHARACTERS, shape.states))
    frame_counts, token_counts = torch.full((batch,), FRAMES), torch.full((batch,), TOKENS)

    def run(bf16: bool) -> None:
        with torch.set_grad_enabled(job == "train"):
            with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
                emissions = tagger(frames, frame_counts, embedding(tokens), token_counts)
            if job == "tag":
                tagger.viterbi(emissions)
                return
            optimiser.zero_grad()
            torch.autograd.backward(tagger.loss(emissions, paths, token_counts))
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimiser.step()

    f32 = fastest(lambda: run(False), repeats)
    return f32 if instructions.is_held() else min(f32, fastest(lambda: run(True), repeats))


def onnx_int8(batch: int, threads: int, repeats: int) -> float:
    frames = torch.randn(batch, FRAMES, Shape().features)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        exported, quantised = Path(folder, "f32.onnx"), Path(folder, "int8.onnx")
        torch.onnx.export(
            Tagger(Shape()).encoder, (frames,), exported, input_names=["x"], dynamo=False
        )
        quantize_dynamic(exported, quantised)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(quantised, options)
        return fastest(lambda: session.run(None, {"x": frames.numpy()}), repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, os.cpu_count() or 1])
    arguments = instructions.parse(parser)
    build = ["cargo", "build", "-q", "--release", "--workspace", "--bins"]
    subprocess.run(build, cwd=ROOT, check=True, env=os.environ | {"LD_PRELOAD": ""})

    print("| Job | Batch | Threads | Yodomi, s | Peer | Peer, s | Ratio |\n" + "|---" * 7 + "|")
    for threads in arguments.threads:
        for job, batch in [("encode", 1), ("encode", 16), ("tag", 1), ("tag", 16), ("train", 16)]:
            size = (batch, threads, arguments.repeats * (5 if batch == 1 else 1))
            name, peer = (
                ("onnxruntime int8", onnx_int8(*size))
                if job == "encode"
                else ("PyTorch", pytorch(job, *size))
            )
            own = ours(job, *size)
            cells = [job, batch, threads, f"{own:.3f}", name, f"{peer:.3f}", f"{peer / own:.1f}×"]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
