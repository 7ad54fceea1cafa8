"""Handling of text that somebody else wrote."""

import json
import re

from metaygn_daemon.model.errors import BadInputError

_ESCAPE_SEQUENCE = re.compile(
    r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b]{0,2048}(?:\x07|\x1b\\)|[ -~])"
)
_BEYOND_C0 = "\x7f-\x9f\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f"
_INVISIBLE = re.compile(f"[\x00-\x08\x0b-\x1f{_BEYOND_C0}]")
_UNESCAPED_IN_JSON = re.compile(f"[{_BEYOND_C0}]")
# Nothing inside a quotation may close it, open a tag, or pass for the label on our own messages.
_INERT = str.maketrans({"«": '"', "»": '"', "`": "'"})
_TAG_START = re.compile(r"<(?= ?/|[A-Za-z!?|])")
_OWN_LABEL = re.compile(r"\[\s*(?=metaygn)", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")


class UndecodableError(BadInputError):
    pass


def well_formed(text: str) -> str:
    """An escape in JSON or in source code can spell half a character, which no encoder takes."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def without_escapes(text: str) -> str:
    """Drop colour codes and other terminal escape sequences."""
    return _ESCAPE_SEQUENCE.sub("", text) if "\x1b" in text else text


def plain(text: str) -> str:
    """Make text safe for a terminal. Newlines and tabs stay."""
    return _INVISIBLE.sub("", without_escapes(text))


def plain_json(encoded: bytes) -> bytes:
    """The same JSON value, safe for a terminal. Encoders escape only the first 32 control characters."""
    if encoded.isascii():
        return encoded.replace(b"\x7f", b"\\u007f")
    text = encoded.decode(errors="surrogateescape")
    escaped = _UNESCAPED_IN_JSON.sub(lambda found: json.dumps(found[0]).strip('"'), text)
    return escaped.encode(errors="surrogateescape")


def one_line(text: str, limit: int) -> str:
    """Plain text on a single line of at most `limit` characters."""
    line = " ".join(plain(text[: limit * 8]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def quote(text: str, limit: int = 100) -> str:
    """Untrusted text as a short quotation, for a message that an agent will read."""
    line = _TAG_START.sub("‹", one_line(text, limit).translate(_INERT))
    return f"«{_OWN_LABEL.sub('(', line)}»"


def head_and_tail(text: str, limit: int) -> str:
    """About `limit` characters. The tail gets more, because that is where runners put their verdict."""
    if len(text) <= limit:
        return text
    head = limit // 3
    return f"{text[:head]}\n[… {len(text) - limit} characters left out …]\n{text[head - limit :]}"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def decode_file(data: bytes, name: object, encoding: str | None = None) -> str:
    """Unicode unless `encoding` says otherwise, with any line ending. Nothing else is guessed at."""
    codec = encoding or json.detect_encoding(data)
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(codec, errors="replace").count("\n") + 1
        raise UndecodableError(
            f"{name}, line {line}: this is not {encoding or error.encoding.upper()} text. Save it as UTF-8."
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
