from os import PathLike

_Path = str | PathLike[str] | None

class Engine:
    def __new__(cls, model: _Path, listen: tuple[str, _Path] | None) -> Engine: ...
    def transcribe(self, audio: _Path, lang: str | None) -> str: ...
    def tag(
        self, transcripts: list[tuple[str, bool]], audio: _Path, lang: str | None
    ) -> list[str]: ...
    def clean(
        self,
        transcripts: list[tuple[str, bool]],
        audio: _Path,
        lang: str | None,
        choices: tuple[list[str] | None, float | None, list[str], list[str]],
    ) -> list[str]: ...

def features(samples: bytes, rate: int, kind: str) -> tuple[bytearray, int]: ...
def run(arguments: list[str]) -> int: ...
