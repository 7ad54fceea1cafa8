"""The lines that a command line echoes between its checks, found again in its output."""

import re
from collections import defaultdict

from msgspec import Struct

from metaygn_daemon.shell.script import Command, Script

_MOST_ECHOES = 24
_UNKNOWN_PART = re.compile(r"\$(?:\?|\{[^{}]{0,40}\}|\([^()]{0,40}\)|\w+(?:\[\d\])?)")
_CONVERSION = re.compile(r"%[sd]")


class Marker(Struct, frozen=True):
    command: Command
    position: int  # among the script's commands
    start: int  # of the newline before it
    end: int
    variable: str  # what the shell filled in, if that is one thing: "$?"
    value: str


def find_markers(script: Script, text: str) -> list[Marker]:
    """An echo is placed only if its line is in the output exactly as often as it is in the command."""
    echoes: dict[str, list[int]] = defaultdict(list)
    for position, command in enumerate(script.commands):
        if len(echoes) < _MOST_ECHOES and (template := _template(command)):
            echoes[template].append(position)
    found: list[Marker] = []
    for template, positions in echoes.items():
        variables = _UNKNOWN_PART.findall(template)
        variable = variables[0] if len(variables) == 1 else ""
        lines = _occurrences(template, variable, text)
        if len(lines) == len(positions):
            for position, (start, end, value) in zip(positions, lines, strict=True):
                found.append(Marker(script.commands[position], position, start, end, variable, value))
    in_order: list[Marker] = []
    for marker in sorted(found, key=lambda marker: marker.position):
        if not in_order or in_order[-1].end <= marker.start:
            in_order.append(marker)
    return in_order


def _template(command: Command) -> str:
    """The one line that an echo prints straight to the output, with its variables still in it."""
    if command.program not in ("echo", "printf"):
        return ""
    if command.piped_to or command.output_file or command.captured:
        return ""
    words = [word for word in command.argv[1:] if word != "-e"]
    if command.program == "printf" and words:
        values = iter(words[1:])
        words = [_CONVERSION.sub(lambda _: next(values, ""), words[0])]
    line = " ".join(words).replace("\\n", "\n").strip()
    return "" if "\n" in line or len(line) > 200 else line


def _occurrences(template: str, variable: str, text: str) -> list[tuple[int, int, str]]:
    parts = _UNKNOWN_PART.split(template)
    head, tail = parts[0], parts[-1] if len(parts) > 1 else ""
    is_status = "?" in variable or "pipestatus" in variable.lower()
    if not (head or tail or is_status):
        return []
    found, start = [], 0
    for raw in text.split("\n")[1:]:
        line, end = raw.strip(), start + 1 + len(raw)
        if line.startswith(head) and line.endswith(tail):
            value = line[len(head) : len(line) - len(tail)]
            is_number = value.isdecimal() and len(value) <= 3
            may_hold_anything = len(parts) > 1 and not is_status
            if may_hold_anything or (is_number if is_status else not value):
                found.append((start, end, value))
        start = end
    return found
