"""From what an agent typed to a command that can be run again, and from that to one that names its tests."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping

from metaygn_daemon.checks.commands import invocations
from metaygn_daemon.checks.invocation import Invocation
from metaygn_daemon.model.checks import DeclaredChecks
from metaygn_daemon.model.events import Place
from metaygn_daemon.shell import analyse, syntax

_PREPARATION = re.compile(r"export \w+=[^`(]*|(?:source|\.) \S*/activate")
# Options with which a runner names the tests that pass, and goes on after a failure.
_TELLING_OPTIONS = {"unittest": "-v", "vitest": "--reporter=verbose", "cargo test": "--no-fail-fast"}
_TELLING_VARIABLES = {"PYTEST_ADDOPTS": "-rfEp --continue-on-collection-errors", "GOFLAGS": "-v -count=1"}
# They choose the tools or the tests. An approval keeps them, and no others, for the daemon's runs.
TOOL_VARIABLES = (
    *("PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "PYTEST_ADDOPTS", "DJANGO_SETTINGS_MODULE"),
    *("NODE_PATH", "NODE_OPTIONS", "NODE_ENV", "GOPATH", "GOROOT", "GOFLAGS", "GOMODCACHE"),
    *("CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "RUSTFLAGS", "JAVA_HOME", "LD_LIBRARY_PATH"),
    *("HOME", "USER", "LANG", "LC_ALL", "TZ"),
)


def checks_in(line: str, place: Place, declared: DeclaredChecks) -> Iterator[tuple[str, Invocation]]:
    """Each check in a line, without its pipes and redirections, and without the line's other commands."""
    tree = syntax.parse(line)
    preparation: list[str] = []
    moves: list[str] = []
    for pipeline in syntax.pipelines(tree.children) if tree else ():
        node = pipeline.stages[0].node
        text = syntax.text_of(node) if node else ""
        if not node or text not in line:
            continue
        if _PREPARATION.fullmatch(text):
            preparation.append(text)
        elif text.startswith("cd "):
            moves.append(text)
        elif node.type == "command":
            script = analyse(" && ".join([*moves, text]), place)
            found = invocations(script, declared)
            does_nothing_else = len(script.commands) <= len(moves) + 1
            if len(found) == 1 and does_nothing_else and not found[0].command.remote:
                yield " && ".join([*preparation, text]), found[0]


def naming_its_tests(line: str, place: Place, declared: DeclaredChecks) -> str:
    """An option can be added only where the runner's own words end the line."""
    script = analyse(line, place)
    found = invocations(script, declared)
    if not found or found[-1].tool is None:
        return line
    words, option = found[-1].command.argv, _TELLING_OPTIONS.get(found[-1].tool.name)
    ends_line = found[-1].command is script.commands[-1] and line.endswith(f" {shlex.quote(words[-1])}")
    if option and (ends_line or line == words[-1]) and {"--", option}.isdisjoint(words):
        return f"{line} {option}"
    return line


def variables_for(inherited: Mapping[str, str], temporary: str) -> dict[str, str]:
    """Caches go to the temporary folder: the home is read-only, and theirs were made from other source."""
    variables = dict(inherited)
    for name, options in _TELLING_VARIABLES.items():
        variables[name] = f"{inherited.get(name, '')} {options}".strip()
    for name in ("GOCACHE", "CARGO_TARGET_DIR", "UV_CACHE_DIR", "npm_config_cache"):
        variables[name] = os.path.join(temporary, name.lower())
    return variables | {
        "TMPDIR": temporary,
        "NO_COLOR": "1",
        "COLUMNS": "200",
        "PYTHONDONTWRITEBYTECODE": "1",
        "UV_NO_SYNC": "1",
        "npm_config_update_notifier": "false",
    }
