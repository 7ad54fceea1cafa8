"""The tasks and steps that a project's files define. A file that cannot be parsed defines nothing."""

import configparser
import posixpath
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any, NamedTuple

from metaygn_daemon.checks.tasks import kind_of_task
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.text import well_formed
from metaygn_daemon.shell.task_files import Tasks, just_recipes, make_rules, package_scripts

WORKFLOWS = ".github/workflows/*.y*ml"

_MOST_PER_FILE = 300
_LONGEST_BODY = 4000
_PLACEHOLDER = re.compile(r"\{\{?[^{}\n]{0,80}\}\}?")


class Definition(NamedTuple):
    folder: str
    family: str  # of the task runners that run it by name; empty for a step of CI or a hook
    name: str
    body: str  # shell code
    kind: CheckKind | None  # going by its name
    path: str  # of the file that holds it


_Entries = Iterator[tuple[str, str]]  # names and bodies


def definitions_in(path: str, text: str, project: str) -> list[Definition]:
    for pattern, (family, parse) in _FORMATS.items():
        if fnmatchcase(path, f"*/{pattern}"):
            folder = project if "/" in pattern else posixpath.dirname(path)
            try:
                entries = [tuple(map(well_formed, entry)) for entry in islice(parse(text), _MOST_PER_FILE)]
            except (ValueError, RecursionError, configparser.Error):
                return []
            return [
                Definition(folder, family, name, body, kind_of_task(name), path)
                for name, body in entries
                if len(body) <= _LONGEST_BODY
            ]
    return []


def _package_json(text: str) -> _Entries:
    return _with_needs("npm run", package_scripts(text))


def _makefile(text: str) -> _Entries:
    tasks = make_rules(text, {})
    return _with_needs("make", {name: task for name, task in tasks.items() if not _is_file(name)})


def _justfile(text: str) -> _Entries:
    return _with_needs("just", just_recipes(text))


def _with_needs(runner: str, tasks: Tasks) -> _Entries:
    for name, (needs, lines) in tasks.items():
        yield name, "\n".join([*(f"{runner} {each}" for each in needs if not _is_file(each)), *lines])


def _is_file(target: str) -> bool:
    return "." in target or "/" in target


def _mise(text: str) -> _Entries:
    for name, task in _table(tomllib.loads(text), "tasks").items():
        if isinstance(task, dict):
            needs = [f"mise run {shlex.quote(each)}" for each in _strings(task.get("depends"))]
            yield name, "\n".join([*needs, _code(task.get("run"))])
        else:
            yield name, _code(task)


def _tox(text: str) -> _Entries:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text.removeprefix("\ufeff"))
    for section in parser.sections():
        if section.startswith("testenv") and parser.has_option(section, "commands"):
            yield section.partition(":")[2] or "test", _PLACEHOLDER.sub("", parser.get(section, "commands"))


def _pre_commit(text: str) -> _Entries:
    for repository in _items(_yaml(text), "repos"):
        for hook in _items(repository, "hooks"):
            yield _code(hook.get("id")), _code(hook.get("entry"))


def _github_workflow(text: str) -> _Entries:
    for job_name, job in islice(_table(_yaml(text), "jobs").items(), _MOST_PER_FILE):
        steps = [step for step in _items(job, "steps") if "run" in step]
        for step in steps:
            # A job's name speaks for its last step. Those before may only prepare it.
            name = _code(step.get("name")) or (job_name if step is steps[-1] else "")
            yield name, _code(step["run"])


def _gitlab_ci(text: str) -> _Entries:
    jobs = _yaml(text)
    for name in jobs if isinstance(jobs, dict) else ():
        yield name, _code(_strings(_table(jobs, name).get("script"))[-1:])


def _yaml(text: str) -> object:
    import yaml  # few projects need it, and it costs the daemon memory

    try:
        return yaml.load(text, yaml.BaseLoader)  # builds nothing but strings, lists and dictionaries
    except (yaml.YAMLError, OverflowError) as error:  # the second for an escape beyond Unicode
        raise ValueError(error) from error


def _table(parent: object, key: str) -> dict[str, Any]:
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, dict) else {}


def _items(parent: object, key: str) -> list[dict[str, Any]]:
    value = parent.get(key) if isinstance(parent, dict) else None
    if not isinstance(value, list):
        return []
    return [item for item in value[:_MOST_PER_FILE] if isinstance(item, dict)]


def _strings(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [each for each in values[:_MOST_PER_FILE] if isinstance(each, str)]


def _code(value: object) -> str:
    return "\n".join(each[: _LONGEST_BODY + 1] for each in _strings(value))


_FORMATS: dict[str, tuple[str, Callable[[str], _Entries]]] = {
    "package.json": ("npm", _package_json),
    **dict.fromkeys(("Makefile", "makefile", "GNUmakefile"), ("make", _makefile)),
    **dict.fromkeys(("justfile", "Justfile", ".justfile"), ("just", _justfile)),
    **dict.fromkeys(("mise.toml", ".mise.toml"), ("mise", _mise)),
    "tox.ini": ("tox", _tox),
    ".pre-commit-config.yaml": ("", _pre_commit),
    ".gitlab-ci.yml": ("", _gitlab_ci),
    WORKFLOWS: ("", _github_workflow),
}
# Only that they exist matters.
LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
TASK_FILES = tuple(name for name in _FORMATS if name != WORKFLOWS)
