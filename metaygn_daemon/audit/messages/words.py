"""Cuts a sentence into the words of the vocabulary."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from metaygn_daemon.audit.messages import vocabulary as v

_TOKEN = re.compile(
    r"""`[^`]*+` | "[^"]*+" | “[^“”]*+” | «[^«»]*+» | (?<!\w)['‘][^'‘]*+'(?!\w)
    | \d{1,6}\ ?(?:/|of|out\ of|sur)\ ?(?:the\ )?\d{1,6}(?![\w/])
    | \d{1,3}(?:,\d{3}){1,2}(?!\d)
    | \b(?:[cdjlns]|qu|jusqu)'
    | [./~]{0,3}\w++(?:(?:::|[-./'@])\.?\w++)*+
    | [^\w\s*#\[\]\ufe0f🎉🚀✨]""",
    re.VERBOSE | re.IGNORECASE,
)
_TALLY = re.compile(r"(\d{1,6}) ?(?:/|of|out of|sur) ?(?:the )?(\d{1,6})")
_NUMBER = re.compile(r"\d{1,6}(?:,\d{3}){0,2}")
_TEST_NAME = re.compile(r"[Tt]est(?:_|[A-Z])\w")
_TEST_FILE = re.compile(r"(?:^|/)test_|[._](?:test|spec)\.|Tests?\.")
_FILE_NAMES = frozenset({"Makefile", "Dockerfile", "README", "CHANGELOG", ".gitignore"})
_PRODUCTS = frozenset({"node.js", "next.js", "vue.js", "express.js", "three.js", "chart.js"})
_SYMBOLS = {"|": ":", **dict.fromkeys("✅✓✔☑🟢", v.YES), **dict.fromkeys("❌✗✘🔴", v.NO)}
_IRREGULAR = {"can't": "can not", "cannot": "can not", "won't": "will not", "let's": "let us"}
_ENDINGS = {
    "n't": "not",
    "'ve": "have",
    "'s": "is",
    "'re": "are",
    "'m": "am",
    "'ll": "going_to",
    "'d": "would",
}
_PHRASE_STARTS = {phrase.partition("_")[0] for phrase in v.PHRASES}
_LONGEST_PHRASE = max(phrase.count("_") for phrase in v.PHRASES) + 1


class Word(NamedTuple):
    text: str  # as the vocabulary has it
    name: str = ""  # of a test, a file or a tool, as written
    number: int | None = None


def words_of(sentence: str) -> list[Word]:
    sentence = unicodedata.normalize("NFC", sentence).replace("’", "'").replace("\u00a0", " ")
    words = [word for token in _TOKEN.findall(sentence.removeprefix("[x]")) for word in _read(token)]
    return list(_with_phrases(words))


def _read(token: str) -> list[Word]:
    text = token.lower().strip("_")
    if token.isalpha() and token[1:].islower() and token not in _FILE_NAMES and text not in _IRREGULAR:
        return [_plain(text)]
    if len(token) == 1 and not token.isdigit():
        return [Word(_SYMBOLS.get(token, text))]
    if token[0] == "`":
        return [_code(token[1:-1].strip())]
    if token[0] in "\"'“‘«":
        return [Word(v.THING)]
    if tally := _TALLY.fullmatch(text):
        part, total = map(int, tally.groups())
        return [Word(v.PART_OF if part < total else v.NUMBER, number=part)]
    if text != "0" and _NUMBER.fullmatch(text):
        return [Word(v.NUMBER, number=int(text.replace(",", "")))]
    if named := _named(token):
        return [named]
    if "_" in text:
        return [Word(v.THING)]
    return [_plain(part) for part in _spelt_out(text)]


def _plain(text: str) -> Word:
    return Word(text, text if text in v.TOOLS else "")


def _spelt_out(text: str) -> list[str]:
    if text in _IRREGULAR:
        return _IRREGULAR[text].split()
    for ending, word in _ENDINGS.items():
        if text.endswith(ending):
            return [text.removesuffix(ending), word]
    if all(part in v.CHECKS for part in text.split("/")):  # lint/tests
        return text.replace("/", " / ").split()
    return [text]


def _named(token: str) -> Word | None:
    path, _, inside = token.partition(":")
    stem, _, extension = path.rpartition(".")
    is_file = path in _FILE_NAMES or (bool(stem) and extension in v.EXTENSIONS)
    if is_file and path.lower() not in _PRODUCTS and set(path).isdisjoint("*<{$("):
        if inside.startswith(":"):
            return Word(v.TEST_NAME, token)
        return Word(v.PATH, path)
    return Word(v.TEST_NAME, token) if _TEST_NAME.match(token) else None


def is_test_file(word: Word) -> bool:
    return word.text == v.PATH and bool(_TEST_FILE.search(word.name))


def _code(code: str) -> Word:
    """A command stands for its check, while `tests pass` is a quotation."""
    parts = [part for part in code.split() if "=" not in part]
    if len(parts) == 1 and (named := _named(parts[0])):
        return named
    texts = [word.text for word in _with_phrases([Word(part.partition(":")[0]) for part in parts])]
    if not texts or not v.PASS.isdisjoint(texts):
        return Word(v.THING)
    checks = [text for text in texts if text in v.CHECKS]
    if checks and texts[0] in v.LAUNCHERS | {checks[0]}:
        return Word(checks[0], code)
    return Word(v.THING)


def _with_phrases(words: list[Word]) -> Iterator[Word]:
    at = 0
    while at < len(words):
        word, length = words[at], 1
        if word.text in _PHRASE_STARTS:
            texts = [each.text for each in words[at : at + _LONGEST_PHRASE]]
            for end in range(2, len(texts) + 1):
                if (phrase := "_".join(texts[:end])) in v.PHRASES:
                    word, length = Word(phrase), end
        yield word
        at += length
