"""Times wav2vec2 and Whisper's encoder beside PyTorch on one core, and compares their outputs.

Each hears what it does in Yodomi: 16 and 30 seconds. Loading is not timed, nor PyTorch's
spectrogram. Errors are relative root mean squares, against PyTorch in f32.
"""

import argparse
import os
import resource
import subprocess
import time
from pathlib import Path
from typing import Any

import instructions
import numpy as np
import soundfile  # type: ignore[import-untyped]
import torch
import transformers
from numpy.typing import NDArray

Values = NDArray[np.float32]


def ours(program: str, folder: Path, samples: Values, repeats: int) -> tuple[float, Values]:
    def run(count: int) -> tuple[float, bytes]:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        environment = os.environ | {"RAYON_NUM_THREADS": "1"}
        command = [program, str(folder), str(count)]
        output = subprocess.check_output(command, input=samples.tobytes(), env=environment)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output

    run(0)  # Brings the weights into the file cache.
    (warm, _), (seconds, output) = run(1), run(1 + repeats)
    return (seconds - warm) / repeats, np.frombuffer(output, np.float32)


def theirs(model: Any, inputs: torch.Tensor, repeats: int) -> tuple[float, Values]:
    times = []
    with torch.inference_mode():
        for _ in range(1 + repeats):
            start = time.process_time()
            output = model(inputs)[0]
            times.append(time.process_time() - start)
    return sum(times[1:]) / repeats, output.float().numpy().ravel()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="holds wav2vec2-base-960h/ and whisper-base/")
    parser.add_argument("recording", type=Path, help="30 seconds at 16 kHz")
    parser.add_argument("--program", default="target/release/speech-encoders")
    parser.add_argument("--repeats", type=int, default=2)
    arguments = instructions.parse(parser)
    torch.set_num_threads(1)
    library: Any = transformers
    quantisation: Any = torch.ao.quantization
    recording = soundfile.read(arguments.recording, dtype="float32")[0]

    for name, seconds in (("wav2vec2-base-960h", 16), ("whisper-base", 30)):
        folder, samples = arguments.models / name, recording[: 16000 * seconds]
        if name.startswith("whisper"):
            model = library.WhisperModel.from_pretrained(folder).encoder
            extractor = library.WhisperFeatureExtractor()
        else:
            model = library.Wav2Vec2ForCTC.from_pretrained(folder)
            extractor = library.Wav2Vec2FeatureExtractor()
        (inputs,) = extractor(samples, sampling_rate=16000, return_tensors="pt").values()
        int8 = quantisation.quantize_dynamic(model, {torch.nn.Linear})
        results = {
            "PyTorch f32": theirs(model, inputs, arguments.repeats),
            "PyTorch int8": theirs(int8, inputs, arguments.repeats),
            "Yodomi int8": ours(arguments.program, folder, samples, 2 * arguments.repeats),
        }
        if not instructions.is_held():
            results["PyTorch bf16"] = theirs(model.bfloat16(), inputs.bfloat16(), arguments.repeats)
        exact = results["PyTorch f32"][1]
        for system, (spent, output) in results.items():
            error = np.linalg.norm(output - exact) / np.linalg.norm(exact)
            print(f"{name}, {system}: {seconds / spent:.1f} times real time, error {error:.1%}")


if __name__ == "__main__":
    main()
