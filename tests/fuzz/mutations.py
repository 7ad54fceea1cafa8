"""Inputs to start from, and damage that keeps enough of their form to get past a first check."""

import ast
import json
import re
from pathlib import Path

TESTS = Path(__file__).parent.parent
SYNTAX = [
    *"'\"`$(){}[]<>|&;:,\\\n\r\t #*~=-/.%@!?\0",
    *(
        "",
        "<<",
        "$(",
        "${",
        "$'",
        "$((",
        "..",
        "--",
        "::",
        "\\x",
        "\\0",
        "\\ud800",
        "\\U7fffffff",
        "\x1b[",
        "\u2028",
        "\ufeff",
    ),
    *("0", "-1", "1e999", "9" * 20, "9" * 5000, "²", "٣", "İ", "ß", "\U0010ffff"),
]
VALUES = [
    None,
    True,
    False,
    0,
    -1,
    1.5,
    2**53,
    2**64,
    1e308,
    "",
    " ",
    "\0",
    "\ud800",
    [],
    {},
    [[]],
    [{}],
    [None],
]
_WORD = re.compile(r"\s+|\w+|\S")
_BETWEEN_SECTIONS = "\n\x1e\n"


def strings_in(*test_files):
    """Those of more than one word."""
    nodes = [node for name in test_files for node in ast.walk(ast.parse((TESTS / name).read_bytes()))]
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    return [
        each.encode(errors="replace").decode() for each in constants if isinstance(each, str) and " " in each
    ]


def joined(*texts):
    return _BETWEEN_SECTIONS.join(texts).encode()


def sections(data, count):
    return [*data.decode(errors="replace").split(_BETWEEN_SECTIONS), *[""] * count][:count]


def damage_text(data, chance):
    text = data.decode(errors="replace")
    if chance.random() < 0.3:
        return "".join(_shuffled(text.splitlines(keepends=True), chance)).encode()
    return _reworded(text, chance).encode()


def damage_json_lines(data, chance):
    """Changes one value in one line, or else the order of the lines."""
    lines = data.splitlines(keepends=True) or [b""]
    if len(lines) > 1 and chance.random() < 0.2:
        return b"".join(_shuffled(lines, chance))
    number = chance.randrange(len(lines))
    label = b"data:" * lines[number].startswith(b"data:")
    try:
        document = [json.loads(lines[number].removeprefix(label))]
        places = list(_places(document))
    except (ValueError, RecursionError):
        return damage_text(data, chance)
    (holder, key), (other, other_key) = chance.choice(places), chance.choice(places)
    match chance.randrange(4):
        case 0 if holder is not document:
            del holder[key]
        case 1:
            holder[key] = json.loads(json.dumps(other[other_key]))
        case 2 if isinstance(holder[key], str):
            holder[key] = _reworded(holder[key], chance)
        case 2 if type(holder[key]) is int:
            holder[key] += chance.choice((-1, 1))
        case _:
            holder[key] = chance.choice(VALUES)
    lines[number] = label + json.dumps(document[0]).encode() + b"\n"
    return b"".join(lines)


def _places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def _reworded(text, chance):
    words = _WORD.findall(text) or [""]
    start = chance.randrange(len(words))
    words[start : start + chance.randrange(3)] = [chance.choice(chance.choice((SYNTAX, SYNTAX, words)))]
    return "".join(words)


def _shuffled(lines, chance):
    """With a few lines dropped, repeated or both."""
    start = chance.randint(0, len(lines))
    repeated = chance.sample(lines, min(len(lines), chance.randrange(3)))
    return [*lines[:start], *repeated, *lines[start + chance.randrange(4) :]]
