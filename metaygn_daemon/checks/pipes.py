"""How much of what a command printed its pipes and redirections let through."""

import re
from collections.abc import Sequence

from msgspec import Struct

from metaygn_daemon.checks import searches
from metaygn_daemon.checks.chains import after, pipeline
from metaygn_daemon.checks.findings import base_name
from metaygn_daemon.checks.searches import Search
from metaygn_daemon.model.events import ToolResult
from metaygn_daemon.shell.script import Command, Script

_COPIES = frozenset({"cat", "tee", "less", "more", "cut", "tr", "uniq", "col", "xcbeautify", "xcpretty"})
_LIMIT = re.compile(r"(?:-[nc]?|--lines=|--bytes=)?(\d{1,9})")
_SUBSTITUTION = re.compile(r"-[Er]|-e|s([/|#]).*\1g?")
_CUT_MARKS = ("s truncated", "truncated lines", "chars cut", "s left out", "Output too large")
_NOISE = ("", "warning: ", "npm warn ", "npm notice ", "npm WARN ", "go: downloading ", "   Compiling ", "# ")
_ANY_FAILURE = ("FAIL", "1 failed", "error: ", "Error: ", "a.c:1:1: ")


class View(Struct):
    start_is_cut: bool = False
    end_is_cut: bool = False
    has_gaps: bool = False  # the client left lines out of the middle
    lost_errors: bool = False  # its standard error went somewhere else
    searches: list[Search] = []
    is_plain: bool = True  # we know what each of its filters does
    is_count: bool = False  # what is left is only the number of lines

    @property
    def uncut(self) -> bool:
        return not (self.start_is_cut or self.end_is_cut or self.has_gaps)

    @property
    def whole(self) -> bool:
        """Every line that says something is in the output."""
        return self.uncut and not self.searches

    @property
    def only_drops(self) -> bool:
        """Its searches name what to leave out, so anything unforeseen gets through."""
        return all(search.inverted for search in self.searches)

    def obscure(self) -> None:
        self.start_is_cut = self.end_is_cut = True
        self.is_plain = False

    def keeps(self, line: str) -> bool:
        return all(search.keeps(line) for search in self.searches)

    def would_show(self, failure_lines: Sequence[str]) -> bool:
        """Whether a failure that ends by printing all these lines would leave a trace."""
        if self.end_is_cut:
            return False
        if failure_lines:
            return any(map(self.keeps, failure_lines))
        return self.only_drops and all(map(self.keeps, _ANY_FAILURE))


def view_of(command: Command, script: Script, result: ToolResult, text: str) -> View:
    lost_end = result.output_file is not None or "<persisted-output>" in text[:100]
    source = _reader_of_log(command, script) if command.output_file else command
    if source is None or source.captured or lost_end:
        return View(start_is_cut=True, end_is_cut=True, is_plain=False)
    view = View(has_gaps=any(mark in text for mark in _CUT_MARKS))
    view.lost_errors = command.errors_to not in (None, "&1", command.output_file)
    stages = pipeline(source, script)
    if source is not command:
        stages.insert(0, source)
    for stage in stages:
        _narrow(view, stage, text if stage is stages[-1] else None)
    if any(stage.program == "sort" for stage in stages) and view.start_is_cut:
        view.end_is_cut = True
    if not view.whole and _may_outlast_failure(command, text):
        view.end_is_cut = True
    return view


def shows_another_file(command: Command, script: Script) -> bool:
    """Whether the command's output went to a file, while the line printed some other one."""
    return bool(command.output_file and script.reads) and _reader_of_log(command, script) is None


def _may_outlast_failure(command: Command, text: str) -> bool:
    """After pnpm reports one package's failure, the others can still print their passes."""
    is_recursive = command.program == "pnpm" and not {"-r", "--recursive"}.isdisjoint(command.argv)
    return is_recursive and not text.rstrip().endswith("Done")


def _reader_of_log(command: Command, script: Script) -> Command | None:
    name = base_name(command.output_file or "")
    return next((later for later in after(command, script) if name in map(base_name, later.argv[1:])), None)


def _narrow(view: View, stage: Command, printed: str | None) -> None:
    """Apply one stage of a pipeline. What it `printed` is known only for the last."""
    program, words = stage.program, stage.argv[1:]
    if stage.output_file:
        view.obscure()
    elif _keeps_every_line(stage):
        return
    elif program == "tail" or (program == "Select-Object" and "-Last" in words):
        view.start_is_cut |= not _fits(words, printed, is_tail=True)
    elif program == "head" or (program == "Select-Object" and "-First" in words):
        view.end_is_cut |= not _fits(words, printed, is_tail=False)
    elif program == "wc" and words == ("-l",):
        view.is_count = True
    elif program in searches.PROGRAMS and (search := searches.search_of(stage)):
        view.is_count |= search.counts
        if not (search.inverted and search.matches_only(_NOISE, _ANY_FAILURE)):
            view.searches.append(search)
    else:
        view.obscure()


def _keeps_every_line(stage: Command) -> bool:
    if stage.program == "sed":
        return all(map(_SUBSTITUTION.fullmatch, stage.argv[1:]))
    return stage.program in _COPIES or stage.program == "sort"


def _fits(words: Sequence[str], printed: str | None, *, is_tail: bool) -> bool:
    """Whether head or tail printed so little that it cannot have cut anything."""
    if printed is None or any(word.startswith(("+", "-n+")) for word in words):
        return False
    limit = next((int(match[1]) for word in words if (match := _LIMIT.fullmatch(word))), 10)
    in_bytes = any(word.startswith(("-c", "--bytes")) for word in words)
    size = len(printed) if in_bytes else printed.rstrip("\n").count("\n")
    # Clients trim blank lines, so output that nearly fills the limit may have been cut by it.
    return size + 2 < limit or (size == 0 and limit == 2 and is_tail)
