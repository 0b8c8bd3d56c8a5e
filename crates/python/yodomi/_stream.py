"""Live speech: words in; labelled words and clean sentences out."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count
from os import fspath
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from . import _native
from ._arguments import Lang, Path, choices, to_json

Word = str | Mapping[str, Any]
Event = dict[str, Any]

_load = lru_cache(maxsize=8)(_native.Streamer)


class Stream:
    """A stream that its caller drives. Each method returns the events that it brings about, as
    `yodomi stream` writes them. The options are that command's, and those of `clean_batch`.
    """

    def __init__(
        self,
        *,
        lookahead: int | None = None,
        max_delay: float | None = None,
        remove: Iterable[str] | None = None,
        threshold: float | None = None,
        keep: Iterable[str] = (),
        fillers: Iterable[str] = (),
        model: Path | None = None,
        lang: Lang | None = None,
    ) -> None:
        if lookahead is not None and lookahead < 0:
            raise ValueError("the lookahead cannot be negative")
        streamer = _load(None if model is None else fspath(model))
        removal = choices(remove, threshold, keep, fillers)
        self._session = streamer.session(lookahead, max_delay, lang, removal)

    def push(self, word: Word, **fields: Any) -> list[Event]:
        """Takes a word's text, or a dict such as a line of the command's input. `fields` are
        `start`, `end`, `speaker` and `index`. After a ValueError the stream can go on.
        """
        line = {"text": word} if isinstance(word, str) else dict(word)
        self._session.push(to_json(line | fields))
        return self._events()

    def flush(self, speaker: str | None = None) -> list[Event]:
        """Ends one speaker's sentence, or everyone's. Call it at the end of the input."""
        return self.push({"flush": True, "speaker": speaker})

    def wait(self, seconds: float) -> list[Event]:
        """Tells it that so much time has passed without input. It does not sleep."""
        self._session.wait(seconds)
        return self._events()

    @property
    def timeout(self) -> float | None:
        """The seconds without input after which `wait` has something to do, if it ever has."""
        return self._session.timeout()

    def _events(self) -> list[Event]:
        events: list[Event] = json.loads(self._session.events())
        return events


def stream(words: Iterable[Word], **options: Any) -> Iterator[Event]:
    """The events of `words`, each as soon as it is decided. The options are those of `Stream`.

    A word that is refused gives an error event. The words are read on a thread of their own, so
    that `max_delay` holds while their source is silent.
    """
    words = words.split() if isinstance(words, str) else words
    return (_replay if isinstance(words, Sequence) else _run)(Stream(**options), words)


def _push(session: Stream, line: int, word: Word) -> list[Event]:
    try:
        return session.push(word)
    except (TypeError, ValueError) as error:
        return [{"event": "error", "line": line, "message": str(error)}]


def _replay(session: Stream, words: Iterable[Word]) -> Iterator[Event]:
    """Words that are all there are never waited for, so they need no thread."""
    for line, word in enumerate(words, 1):
        yield from _push(session, line, word)
    yield from session.flush()


def _run(session: Stream, words: Iterable[Word]) -> Iterator[Event]:
    reader = _Reader(words)
    try:
        for line in count(1):
            reader.ask()
            answer = None
            while answer is None:
                started = time.monotonic()
                answer = reader.answer(session.timeout)
                yield from session.wait(time.monotonic() - started)
            if isinstance(answer, BaseException):
                yield from session.flush()
                if isinstance(answer, StopIteration):
                    return
                raise answer
            yield from _push(session, line, *answer)
    finally:
        reader.close()


class _Reader:
    """Fetches a word at a time on a daemon thread, as a silent source must not block exit."""

    def __init__(self, words: Iterable[Word]) -> None:
        self._words = iter(words)
        self._requests: SimpleQueue[bool] = SimpleQueue()
        self._answers: SimpleQueue[tuple[Word] | BaseException] = SimpleQueue()
        Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while self._requests.get():
            try:
                self._answers.put((next(self._words),))
            except BaseException as error:
                self._answers.put(error)

    def ask(self) -> None:
        self._requests.put(True)

    def answer(self, timeout: float | None) -> tuple[Word] | BaseException | None:
        try:
            return self._answers.get(timeout=timeout)
        except Empty:
            return None

    def close(self) -> None:
        self._requests.put(False)
