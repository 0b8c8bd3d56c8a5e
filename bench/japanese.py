"""Times `yodomi tag` with the Japanese model beside its text network in onnxruntime, on one core.

Yodomi's time is the whole command: loading, reading, the dictionary, the network, the CRF, the
fusion and writing JSON. The peer's is the recurrent layers and the output layer alone, with random
weights of the same shapes, in the better of f32 and int8. Times are CPU seconds, the least of
several runs.
"""

import argparse
import json
import resource
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import instructions
import numpy as np
import onnx
import onnxruntime  # type: ignore[import-untyped]
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic  # type: ignore[import-untyped]

ROOT = Path(__file__).resolve().parent.parent
BATCH_TOKENS = 512  # as Yodomi's


def network(model: Path) -> tuple[onnx.ModelProto, int]:
    """The label network of a model file, from [characters, batch, inputs], and that last size."""
    with model.open("rb") as file:
        arrays = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    config = json.loads(arrays["__metadata__"]["yodomi"])["parts"]["tagger"]["config"]
    tables = (f"tagger/{table}" for table in ("words", "spelling", "cues", "readings"))
    inputs = size = sum(arrays[name]["shape"][1] for name in tables if name in arrays)
    units, rng = config["units"], np.random.default_rng(0)
    constants = [numpy_helper.from_array(np.array([0, 0, -1]), "flat")]

    def weights(*shape: int) -> str:
        values = rng.normal(0, 0.05, shape).astype(np.float32)
        constants.append(numpy_helper.from_array(values, f"w{len(constants)}"))
        return str(constants[-1].name)

    nodes = []
    for n in range(config["layers"]):
        gates = [weights(2, 4 * units, size), weights(2, 4 * units, units), weights(2, 8 * units)]
        nodes += [
            helper.make_node(
                "LSTM", [f"x{n}", *gates], [f"h{n}"], hidden_size=units, direction="bidirectional"
            ),
            helper.make_node("Transpose", [f"h{n}"], [f"t{n}"], perm=[0, 2, 1, 3]),
            helper.make_node("Reshape", [f"t{n}", "flat"], [f"x{n + 1}"]),
        ]
        size = 2 * units
    output = weights(size, 1 + 2 * len(config["kinds"]))
    nodes.append(helper.make_node("MatMul", [f"x{config['layers']}", output], ["y"]))
    x, y = (helper.make_tensor_value_info(n, TensorProto.FLOAT, [None] * 3) for n in ("x0", "y"))
    graph = helper.make_graph(nodes, "tagger", [x], [y], constants)
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)]), inputs


def peer(path: Path, shapes: Sequence[tuple[int, int, int]]) -> Callable[[], float]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    batches = {shape: np.random.default_rng(0).random(shape, np.float32) for shape in set(shapes)}

    def run() -> float:
        start = time.process_time()
        for shape in shapes:
            session.run(None, {"x0": batches[shape]})
        return time.process_time() - start

    return run


def ours(command: Sequence[str | Path]) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="a Japanese transcript or data directory")
    parser.add_argument("--model", type=Path, default=ROOT / "data/ja/model.safetensors")
    parser.add_argument("--yodomi", type=Path, default=ROOT / "target/release/yodomi")
    parser.add_argument("--repeats", type=int, default=3)
    options = instructions.parse(parser)

    command = [options.yodomi, "tag", options.text, "--model", options.model, "--threads", "1"]
    tagged = subprocess.check_output(command).splitlines()
    lengths = [length for line in tagged if (length := len(json.loads(line)["tokens"]))]
    graph, size = network(options.model)
    # Lines of equal length need no padding, which is the peer's best case.
    batched = [
        (length, min(count - first, width), size)
        for length, count in Counter(lengths).items()
        for width in [max(BATCH_TOKENS // length, 1)]
        for first in range(0, count, width)
    ]
    times = {
        "yodomi tag": min(ours(command) for _ in range(options.repeats)),
        "yodomi tag --no-rerank": min(
            ours([*command, "--no-rerank"]) for _ in range(options.repeats)
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "f32.onnx"), Path(folder, "int8.onnx")
        onnx.save(graph, paths[0])
        quantize_dynamic(*paths)
        for name, shapes in [
            ("onnxruntime, a line at a time", [(length, 1, size) for length in lengths]),
            ("onnxruntime, batches of equal lengths", batched),
        ]:
            runs = [peer(path, shapes) for path in paths]
            times[name] = min(run() for run in runs for _ in range(options.repeats))

    print("| System | Characters a second | Time against yodomi tag |\n|---|---|---|")
    for name, seconds in times.items():
        print(f"| {name} | {sum(lengths) / seconds:,.0f} | {seconds / times['yodomi tag']:.2f}× |")


if __name__ == "__main__":
    main()
