"""Finds fillers, word fragments and self-repairs in English and Japanese speech.

A transcript is a string with an utterance on each line, or a recogniser's result as a dict, such
as Whisper's. Every function releases the GIL, and raises ValueError for input that it cannot use.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from os import PathLike, fspath
from os.path import isfile
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from . import _native
from ._arguments import Lang, Path, choices, from_json, to_json
from ._stream import Stream, stream

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

__all__ = [
    "Listen",
    "Stream",
    "clean",
    "clean_batch",
    "cut",
    "features",
    "stream",
    "tag",
    "tag_batch",
    "transcribe",
]

Transcript = TypeVar("Transcript", str, dict[str, Any])
Utterance = dict[str, Any]


class Listen(NamedTuple):
    """Which pretrained recognisers listen. Without a `folder` they are downloaded, once."""

    whisper: Literal["base", "small"] = "base"
    folder: Path | None = None


@lru_cache(maxsize=8)
def _load(
    model: str | None, whisper: Literal["base", "small"] | None, folder: str | None
) -> _native.Engine:
    return _native.Engine(model, Listen(whisper, folder) if whisper else None)


def _engine(
    model: Path | None, listen: bool | Listen = False, audio: Path | None = None
) -> _native.Engine:
    if listen and audio is None:
        raise ValueError("listening needs the audio")
    whisper, folder = Listen() if listen is True else listen or (None, None)
    name, place = (None if path is None else fspath(path) for path in (model, folder))
    return _load(name, whisper, place)


def _encoded(transcripts: Iterable[str | dict[str, Any]]) -> list[tuple[str, bool]]:
    if isinstance(transcripts, str | dict):
        raise TypeError("a batch is a list of transcripts")
    return [(t, False) if isinstance(t, str) else (to_json(t), True) for t in transcripts]


def tag(
    transcript: str | dict[str, Any],
    audio: Path | None = None,
    *,
    listen: bool | Listen = False,
    model: Path | None = None,
    lang: Lang | None = None,
) -> list[Utterance]:
    """The transcript's utterances with their disfluencies, as `yodomi tag --to jsonl` has them.

    `audio` is the file of its recording. `model` is a built-in model's name or a model's file.
    With `listen`, pretrained recognisers time the words and find the fillers that are not written.
    """
    arrays = _engine(model, listen, audio).tag(_encoded([transcript]), audio, lang)
    utterances: list[Utterance] = from_json(arrays)[0]
    return utterances


def transcribe(
    audio: Path,
    *,
    listen: Listen | None = None,
    model: Path | None = None,
    lang: Lang | None = None,
) -> list[Utterance]:
    """`tag` for a recording that has no transcript. Whisper makes one, with its hesitations."""
    engine = _engine(model, listen or True, audio)
    utterances: list[Utterance] = json.loads(engine.transcribe(audio, lang))
    return utterances


def tag_batch(
    transcripts: Iterable[str | dict[str, Any]],
    *,
    model: Path | None = None,
    lang: Lang | None = None,
) -> list[list[Utterance]]:
    """`tag` for each transcript, on all cores."""
    return from_json(_engine(model).tag(_encoded(transcripts), None, lang))


def clean(transcript: Transcript, audio: Path | None = None, **options: Any) -> Transcript:
    """The transcript without its disfluencies. The options are those of `clean_batch`."""
    return clean_batch([transcript], audio=audio, **options)[0]


def clean_batch(
    transcripts: Sequence[Transcript],
    *,
    remove: Iterable[str] | None = None,
    threshold: float | None = None,
    keep: Iterable[str] = (),
    fillers: Iterable[str] = (),
    audio: Path | None = None,
    listen: bool | Listen = False,
    model: Path | None = None,
    lang: Lang | None = None,
) -> list[Transcript]:
    """Each transcript without its disfluencies, on all cores.

    `remove` names the kinds that go, and `threshold` is the least probability at which one does.
    The words in `keep` never go, and those in `fillers` always do.
    """
    encoded = _encoded(transcripts)
    removal = choices(remove, threshold, keep, fillers)
    cleaned = _engine(model, listen, audio).clean(encoded, audio, lang, removal)
    results: list[Any] = [
        from_json([text])[0] if is_json else text
        for text, (_, is_json) in zip(cleaned, encoded, strict=True)
    ]
    return results


def cut(
    audio: Path,
    transcript: Path | dict[str, Any] | None = None,
    output: Path | None = None,
    *,
    remove: Iterable[str] | None = None,
    threshold: float | None = None,
    keep: Iterable[str] = (),
    fillers: Iterable[str] = (),
    cuts: Path | Iterable[tuple[float, float]] | None = None,
    mute: bool = False,
    crossfade: float | None = None,
    max_pause: float | None = None,
    write_transcript: Path | None = None,
    write_cuts: Path | None = None,
    fps: float | str | None = None,
    ffmpeg_options: Sequence[str] = (),
    drop_streams: Sequence[int] = (),
    channel: int | str = "mix",
    listen: bool | Listen = True,
    model: Path | None = None,
    lang: Lang | None = None,
) -> dict[str, Any]:
    """Writes a recording or video without its fillers and fragments, as `yodomi cut` does.

    The transcript can also be a file; without one, Whisper makes it. `cuts` is a cut list, or pairs
    of seconds, to apply instead of finding any. Without an `output` it is a dry run.
    Returns the `cuts`, the disfluencies `left_in`, the seconds `saved` and the original `duration`.
    """
    given: object = transcript
    if isinstance(transcript, dict) or isinstance(transcript, str) and not isfile(transcript):
        [given] = _encoded([transcript])
    if not (cuts is None or isinstance(cuts, str | PathLike)):
        cuts = [(start, end) for start, end in cuts]
    job: dict[str, object] = {
        "audio": audio,
        "transcript": given,
        "lang": lang,
        "channel": str(channel),
        "listen": bool(listen),
        "choices": choices(remove, threshold, keep, fillers),
        "cuts": cuts,
        "mute": mute,
        "crossfade": crossfade,
        "max_pause": max_pause,
        "output": output,
        "write_transcript": write_transcript,
        "write_cuts": write_cuts,
        "fps": None if fps is None else str(fps),
        "ffmpeg_options": ffmpeg_options,
        "drop_streams": drop_streams,
    }
    result: dict[str, Any] = json.loads(_native.cut(job, lambda: _engine(model, listen, audio)))
    return result


def features(
    samples: ArrayLike, rate: int, kind: Literal["fbank", "pitch", "full"] = "full"
) -> NDArray[np.float32]:
    """Kaldi's features of one channel, [frames, columns].

    Float samples have full scale at ±1, and signed integers at their type's limits.
    """
    import numpy as np

    signal = np.asarray(samples)
    if signal.ndim != 1 or signal.dtype.kind not in "fi" or not np.isfinite(signal).all():
        raise ValueError("the samples must be one channel of finite floats or signed integers")
    if signal.dtype.kind == "i":
        if signal.itemsize > 4:
            raise ValueError("64-bit samples have no usual full scale; give int16 or floats")
        signal = np.divide(signal, -float(np.iinfo(signal.dtype).min), dtype=np.float32)
    return _native.features(np.require(signal, np.float32, ["C", "A"]), rate, kind)
