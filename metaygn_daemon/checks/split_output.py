"""Dividing one output among the several checks of a command line."""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from metaygn_daemon.checks import chains
from metaygn_daemon.checks.arguments import Arguments
from metaygn_daemon.checks.invocation import Invocation
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.markers import Marker
from metaygn_daemon.checks.readers import TOOLS, TOOLS_IN_SCRIPTS
from metaygn_daemon.checks.reading import Tool
from metaygn_daemon.checks.utilities import QUIET
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.shell.script import Command, Script

# How npm, pnpm and mise announce a task.
_BANNER = Line(r"> (?:\S++ )?([^\s/]++)(?: /.*)?\n> |\[(\S+)\] \$ ")
_SILENT = QUIET | {"echo", "printf"}


class Share(Struct, frozen=True):
    """The part of the output that may be one invocation's, and the tools that it may have run."""

    invocation: Invocation
    text: str
    tools: Sequence[Tool]
    is_alone: bool = False  # no other command printed any of the text


def share_out(
    invocations: Sequence[Invocation], script: Script, text: str, markers: Sequence[Marker]
) -> list[Share]:
    """The text is cut at the markers that the line echoed, and each part is shared among its own checks."""
    starts = [0, *(marker.end for marker in markers)]
    stops = [*(marker.start for marker in markers), len(text) - 1]
    parts = [text[start:stop] + "\n" for start, stop in zip(starts, stops, strict=True)]
    positions = [marker.position for marker in markers]
    by_part: dict[int, list[Invocation]] = {}
    for invocation in invocations:
        index = bisect(positions, chains.position(invocation.command, script))
        if _may_print_last(invocation) and not parts[index].strip():
            index = len(parts) - 1
        by_part.setdefault(index, []).append(invocation)
    printers = Counter(
        bisect(positions, position)
        for position, command in enumerate(script.commands)
        if _prints_its_own(command)
    )
    shares = [
        replace(share, is_alone=len(members) == 1 and printers[index] <= 1)
        for index, members in by_part.items()
        for share in _share_part(members, parts[index])
    ]
    return sorted(shares, key=lambda share: chains.position(share.invocation.command, script))


def _may_print_last(invocation: Invocation) -> bool:
    """Some clients put standard error after all the output."""
    return invocation.command.errors_to is None


def _prints_its_own(command: Command) -> bool:
    is_filter = bool(command.fed_by)
    return not (is_filter or command.captured or command.output_file or command.program in _SILENT)


def _share_part(invocations: Sequence[Invocation], text: str) -> list[Share]:
    """Tools tell their own lines from other tools'. Runs of one tool are parted at its last line, and tasks
    at their banners. Runs that cannot be told apart count as one run of them all."""
    if len(invocations) == 1:
        only = invocations[0]
        return [
            Share(only, text, [only.tool] if only.tool else TOOLS_IN_SCRIPTS if only.is_script else TOOLS)
        ]
    called = {each.tool for each in invocations if each.tool}
    tasks = [each for each in invocations if each.is_task]
    scripts = [each for each in invocations if each.is_script]
    shares = _of_tasks(tasks, text, [tool for tool in TOOLS if tool not in called])
    for tool in called:
        shares += _of_tool([each for each in invocations if each.tool is tool], text, tool)
    tests_elsewhere = any(CheckKind.TEST in each.kinds for each in invocations)
    shares += [
        Share(each, text, TOOLS_IN_SCRIPTS if each is scripts[-1] and not tests_elsewhere else ())
        for each in scripts
    ]
    return shares


def _of_tool(runs: list[Invocation], text: str, tool: Tool) -> list[Share]:
    ends = [match.end() for match in tool.last_line.all(text)] if tool.last_line and len(runs) > 1 else []
    pieces = _cut(runs, text, ends[: len(runs) - 1]) if 0 < len(ends) <= len(runs) else []
    if not pieces or (len(ends) < len(runs) and not _is_chain(runs)):
        return [Share(_merged(runs), text, [tool])]
    return [Share(run, piece, [tool]) for run, piece in zip(runs, pieces, strict=True)]


def _of_tasks(tasks: list[Invocation], text: str, tools: list[Tool]) -> list[Share]:
    starts: list[int] = []
    for banner in _BANNER.all(text):
        if len(starts) < len(tasks) and (banner[1] or banner[2]) in tasks[len(starts)].runner.split()[1:]:
            starts.append(banner.start())
    # A task without a banner never ran, unless a pipe cut its banner off.
    rest_never_ran = _is_chain(tasks) and not any(task.command.piped_to for task in tasks[len(starts) :])
    if starts and (len(starts) == len(tasks) or rest_never_ran):
        pieces = _cut(tasks, text, starts[1:])
        return [Share(task, piece, tools) for task, piece in zip(tasks, pieces, strict=True)]
    alike = dict.fromkeys(task.kinds for task in tasks)
    merged = [_merged([task for task in tasks if task.kinds == kinds]) for kinds in alike]
    owners = {kind: _owner(kind, merged) for kind in CheckKind} if merged else {}
    return [Share(task, text, [tool for tool in tools if owners[tool.kind] is task]) for task in merged]


def _owner(kind: CheckKind, tasks: list[Invocation]) -> Invocation:
    """The task most likely to have run a tool of this kind. A build often checks types; tests rarely do."""
    return min(tasks, key=lambda task: (kind not in task.kinds, CheckKind.TEST in task.kinds))


def _is_chain(runs: list[Invocation]) -> bool:
    """Whether a failure of one keeps the next from running."""
    return all(run.command.decides_status for run in runs[:-1])


def _cut(runs: list[Invocation], text: str, places: list[int]) -> list[str]:
    pieces = [text[start:stop] + "\n" for start, stop in zip([0, *places], [*places, len(text)], strict=True)]
    return pieces + ["\n"] * (len(runs) - len(pieces))


def _merged(runs: list[Invocation]) -> Invocation:
    last = runs[-1]
    if len(runs) == 1:
        return last
    targets = {
        target if run.scope.folder == last.scope.folder else f"{run.scope.folder}/{target}"
        for run in runs
        for target in run.arguments.targets or (".",)
    }
    arguments = Arguments(
        tuple(sorted(targets)) if targets != {"."} else last.arguments.targets,
        tuple(sorted({each for run in runs for each in run.arguments.filters})),
        last.arguments.folder,
        fail_fast=True,  # the first may have kept the others from running
    )
    return replace(last, arguments=arguments, follows_others=not _is_chain(runs))
