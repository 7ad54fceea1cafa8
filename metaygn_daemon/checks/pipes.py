"""How much of what a command printed its pipes and redirections let through."""

import re
from collections.abc import Sequence

from msgspec import Struct

from metaygn_daemon.checks.findings import base_name
from metaygn_daemon.model.events import ToolResult
from metaygn_daemon.shell.script import Command, Script

_COPIES = frozenset({"cat", "tee", "less", "more", "cut", "tr", "uniq", "col"})
_SEARCHES = frozenset({"grep", "egrep", "rg"})
_COUNT = re.compile(r"(?:-[nc]?|--lines=|--bytes=)?(\d{1,9})")
_INVERTS = re.compile(r"-[A-Za-z]{0,8}v[A-Za-z]*|--invert-match")
_IGNORES_CASE = re.compile(r"-[A-Za-z]{0,8}i[A-Za-z]*|--ignore-case")
_CUT_MARKS = ("s truncated", "truncated lines", "chars cut", "s left out", "Output too large")
_LOOK_AHEAD = 20  # commands


class View(Struct, frozen=True):
    whole: bool  # every line is in the output
    verdict: bool  # had the command ended in failure, that would show


def view_of(command: Command, script: Script, result: ToolResult, text: str) -> View:
    lost_end = result.output_file is not None or "<persisted-output>" in text[:100]
    source = _reader_of_log(command, script) if command.output_file else command
    if source is None or source.captured or lost_end:
        return View(False, False)
    stages = [*([] if source is command else [source]), *pipeline(source, script)]
    views = [_through(stage, text, is_last=stage is stages[-1]) for stage in stages]
    whole = all(view.whole for view in views) and not any(map(text.__contains__, _CUT_MARKS))
    return View(
        whole, whole or (all(view.verdict for view in views) and not _may_outlast_failure(command, text))
    )


def _may_outlast_failure(command: Command, text: str) -> bool:
    """After pnpm reports one package's failure, the others can still print their passes."""
    is_recursive = command.program == "pnpm" and not {"-r", "--recursive"}.isdisjoint(command.argv)
    return is_recursive and not text.rstrip().endswith("Done")


def shows_another_file(command: Command, script: Script) -> bool:
    """Whether the command's output went to a file, while the line printed some other one."""
    return bool(command.output_file and script.reads) and _reader_of_log(command, script) is None


def after(command: Command, script: Script) -> Sequence[Command]:
    index = next(index for index, other in enumerate(script.commands) if other is command)
    return script.commands[index + 1 : index + _LOOK_AHEAD]


def pipeline(command: Command, script: Script) -> list[Command]:
    """The commands that its output passes through. In `(a; b) | tail`, they do not come right after `a`."""
    stages: list[Command] = []
    for later in after(command, script) if command.piped_to else ():
        if (later.program, *later.piped_to) == command.piped_to[len(stages) :]:
            stages.append(later)
    return stages


def _reader_of_log(command: Command, script: Script) -> Command | None:
    name = base_name(command.output_file or "")
    return next((later for later in after(command, script) if name in map(base_name, later.argv[1:])), None)


def _through(stage: Command, text: str, *, is_last: bool) -> View:
    words = stage.argv[1:]
    if stage.program in _COPIES:
        return View(True, True)
    if stage.program in ("head", "tail"):
        limit = next((int(match[1]) for word in words if (match := _COUNT.fullmatch(word))), 10)
        in_bytes = any(word.startswith(("-c", "--bytes")) for word in words)
        size = len(text) if in_bytes else text.rstrip("\n").count("\n")
        # Clients trim blank lines, so output that nearly fills the limit may have been cut by it.
        fits = is_last and size + 2 < limit
        return View(fits, fits or stage.program == "tail")
    if stage.program in _SEARCHES:
        pattern = " ".join(words)
        finds_failures = "FAIL" in (pattern.upper() if any(map(_IGNORES_CASE.fullmatch, words)) else pattern)
        return View(False, finds_failures != any(map(_INVERTS.fullmatch, words)))
    return View(False, False)
