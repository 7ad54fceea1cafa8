"""Dividing one output among the several checks of a command line."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from metaygn_daemon.checks.arguments import Arguments
from metaygn_daemon.checks.invocation import Invocation
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.readers import TOOLS, TOOLS_IN_SCRIPTS
from metaygn_daemon.checks.reading import Tool
from metaygn_daemon.model.checks import CheckKind

# How npm, pnpm and mise announce a task.
_BANNER = Line(r"> (?:\S++ )?([^\s/]++)(?: /.*)?\n> |\[(\S+)\] \$ ")


class Share(Struct, frozen=True):
    """The part of the output that may be one invocation's, and the tools that it may have run."""

    invocation: Invocation
    text: str
    tools: Sequence[Tool]


def share_out(invocations: Sequence[Invocation], text: str) -> list[Share]:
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
    order = [id(each.command) for each in invocations]
    return sorted(shares, key=lambda share: order.index(id(share.invocation.command)))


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
    if starts and (len(starts) == len(tasks) or _is_chain(tasks)):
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
