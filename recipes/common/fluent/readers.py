"""The paragraphs of each kind of source file. sources.tsv names a reader for each source."""

import csv
import html
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator


def paragraphs(text: str) -> Iterable[str]:
    return text.splitlines()


def elements(text: str, name: str) -> Iterator[str]:
    for inside in re.findall(rf"<{name}\b[^>]*>(.*?)</{name}>", text, re.DOTALL):
        yield html.unescape(re.sub(r"<[^>]*>", "", inside))


def xhtml(text: str) -> Iterable[str]:
    is_front_matter = re.search(r'<body[^>]*"(front|back)matter', text)
    return () if is_front_matter else elements(text, "p")


def cnxml(text: str) -> Iterable[str]:
    return elements(text, "para")


def answers(text: str) -> Iterable[str]:
    return (part for answer in elements(text, "Answer") for part in re.split(r"\s{2,}", answer))


def markdown(text: str) -> Iterator[str]:
    text = re.sub(r"(?ms)\A---.*?^---|^\s*```.*?^\s*```|\{[%{].*?[%}]\}", "", text)
    text = re.sub(r"\[([^\]]*)\](\([^)]*\))?", r"\1", text)
    for block in re.split(r"\n\s*\n|\n\s*(?:[-*>]|\d+\.) ", text):
        if not block.lstrip().startswith(("#", "|", "<", "`")):
            yield re.sub(r"[*`]", "", block).rstrip().removesuffix(":")


def podcast(text: str) -> Iterator[str]:
    for line in text.splitlines():
        if "unintelligible" not in line:
            yield re.sub(r"^\*\*[^*]*\*\*|\\\[[^\]]*\]", "", line)


def dialogues(text: str) -> Iterable[str]:
    return (turn["utterance"] for dialogue in json.loads(text) for turn in dialogue["turns"])


def turns(text: str) -> Iterator[str]:
    for row in csv.reader(io.StringIO(text)):
        for line in "\n".join(row).splitlines():
            if " " in line and "[" not in line:
                yield re.sub(r"^\s*\w+( \d)?:", "", line)


def requests(text: str) -> Iterable[str]:
    return (request for part in json.loads(text).values() for request, _ in part)


def problems(text: str) -> Iterable[str]:
    return (json.loads(line)["question"] for line in text.splitlines())


def conllu(text: str) -> Iterable[str]:
    blocks = text.split("# newpar")
    return (" ".join(re.findall(r"(?m)^# text = (.*)", block)) for block in blocks)


def wordnet(text: str) -> Iterator[str]:
    """Example sentences and definitions, whose parallel phrases look much like repairs."""
    for line in text.splitlines():
        definition, *examples = line.partition("| ")[2].split('"')
        for gloss in [definition, *examples[::2]]:
            if (gloss := gloss.strip(" ;")).count(" ") >= 3:
                ending = "." if gloss[-1].isalnum() else ""
                yield (gloss[0].upper() + gloss[1:] + ending).replace("`", "'")


READERS: dict[str, Callable[[str], Iterable[str]]] = {
    reader.__name__: reader
    for reader in (
        *(paragraphs, xhtml, cnxml, answers, markdown, podcast),
        *(dialogues, turns, requests, problems, conllu, wordnet),
    )
}
