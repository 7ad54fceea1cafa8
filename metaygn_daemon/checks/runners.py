"""What ran, from a Scope's runner: a tool ("vitest"), a task ("npm test") or both ("vitest via npm test")."""

from metaygn_daemon.checks.invocation import VIA
from metaygn_daemon.checks.readers import TOOLS
from metaygn_daemon.checks.reading import Ecosystem, Tool
from metaygn_daemon.checks.tasks import NODE_RUNNERS, kind_of_file, kind_of_task
from metaygn_daemon.model.checks import Check, CheckKind, Scope

_TOOLS_BY_NAME = {tool.name: tool for tool in TOOLS}


def tool_of(scope: Scope) -> Tool | None:
    return _TOOLS_BY_NAME.get(scope.runner.partition(VIA)[0])


def typed_runner(scope: Scope) -> str:
    """The task or tool that the command line named."""
    return scope.runner.rpartition(VIA)[2]


def is_typed_alike(one: Scope, other: Scope) -> bool:
    """`bun run test` names a task and `bun test` a tool, though both are called "bun test"."""
    return typed_runner(one) == typed_runner(other) and _is_bare_tool(one) == _is_bare_tool(other)


def _is_bare_tool(scope: Scope) -> bool:
    return VIA not in scope.runner and tool_of(scope) is not None


def kinds_of(scope: Scope) -> set[CheckKind | None]:
    kinds = {kind_of_task(task) or kind_of_file(task) for task in _tasks(scope)}
    if tool := tool_of(scope):
        kinds.add(tool.kind)
    return kinds


def same_runner(later: Scope, earlier: Scope) -> bool:
    ours, theirs = tool_of(later), tool_of(earlier)
    if ours and theirs:
        return ours is theirs or theirs.name in ours.also_runs
    return same_task(later, earlier)


def same_task(later: Scope, earlier: Scope) -> bool:
    tasks = _tasks(earlier)
    return bool(tasks) and tasks <= _tasks(later)


def may_hide_tool(later: Check, earlier: Scope) -> bool:
    """Whether `later` is a task that does not show its tool, and may have run the tool of `earlier`."""
    tool = tool_of(earlier)
    if tool is None or tool_of(later.scope):
        return False
    if later.kind is not tool.kind:
        return False
    return tool.ecosystem is Ecosystem.NODE or not is_package_script(later.scope)


def is_package_script(scope: Scope) -> bool:
    program, _, task = scope.runner.partition(" ")
    return program in NODE_RUNNERS and bool(task)


def _tasks(scope: Scope) -> set[str]:
    """The names of its tasks. `npm test` and `pnpm test` are one task."""
    if scope.runner in _TOOLS_BY_NAME:
        return set()
    task = typed_runner(scope)
    return set(task.split()[1:] or [task])
