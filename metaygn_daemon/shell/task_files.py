"""The tasks that a Makefile, a justfile or a package.json defines."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import orjson

LONGEST_LINE = 1 << 14  # once its variables are filled in
DEEPEST_VARIABLE = 8

_MAKE_RULE = re.compile(r"([^\s:=#][^:=#]*+)::?(?![:=])([^=#;]*+)(?:;(.*)|#.*)?")
_MAKE_ASSIGNMENT = re.compile(r"(?:(?:export|override) ++)?([\w.-]++)\s*+(:{0,3}=|[?+!]=)\s*+([^#]*+).*")
_MAKE_CONDITION = re.compile(r"\s*+(?:ifn?eq|ifn?def|else|endif)\b")
_MAKE_REFERENCE = re.compile(r"\$(?:[({]((?:[^(){}]|[({][^(){}]*+[)}])*+)[)}]|(.))")
_MAKE_DEFAULTS = {"RM": "rm -f", "MAKE": "make", "CURDIR": "$$PWD"}
_JUST_RECIPE = re.compile(r"@?([\w-]++)([^:]*+):(?!=)([^#]*+).*")
_JUST_ASSIGNMENT = re.compile(r"""(?:export ++)?([\w-]++)\s*+:=\s*+["']([^"']*+)["']\s*+(?:#.*)?""")
_JUST_REFERENCE = re.compile(r"\{\{\s*+([^{}]{0,80}?)\s*+\}\}")


class Task(NamedTuple):
    needs: list[str]  # the tasks that run first
    lines: list[str]  # shell code; each runs in a shell of its own


Tasks = dict[str, Task]  # the default comes first


def package_scripts(text: str) -> Tasks:
    try:
        package = orjson.loads(text.removeprefix("\ufeff"))
    except ValueError:
        return {}
    scripts = package.get("scripts") if isinstance(package, dict) else None
    if not isinstance(scripts, dict):
        return {}
    return {name: Task([], [code]) for name, code in scripts.items() if isinstance(code, str)}


def make_rules(text: str, overrides: Mapping[str, str]) -> Tasks:
    """`overrides` are the variables given on the command line. Both sides of a condition count."""
    variables = dict(_MAKE_DEFAULTS)
    rules: list[tuple[str, Task]] = []
    recipe: list[str] = []
    for line in _lines(text):
        if line.startswith("\t"):
            recipe.append(_without_prefix(line))
        elif assignment := _MAKE_ASSIGNMENT.fullmatch(line.strip()):
            _assign(variables, *assignment.groups())
        elif not _MAKE_CONDITION.match(line) and (rule := _MAKE_RULE.fullmatch(line)):
            recipe = [_without_prefix(rule[3])] if rule[3] else []
            rules.append((rule[1], Task([rule[2]], recipe)))
        elif line.startswith(" ") and not _MAKE_CONDITION.match(line):  # a tab that an editor has replaced
            recipe.append(_without_prefix(line))
    make = _MakeVariables(variables | dict(overrides))
    tasks = {name: Task([], []) for name in make.expand("$(.DEFAULT_GOAL)").split() if "$" not in name}
    for targets, (needs, lines) in rules:
        for name in make.expand(targets).split():
            if not (name.startswith(".") or "%" in name or make.is_spent()):
                task = tasks.setdefault(name, Task([], []))
                task.needs.extend(word for word in make.expand(needs[0]).split() if word != "|")
                task.lines.extend(make.expand(line.replace("$@", name)) for line in lines)
    return tasks


def just_recipes(text: str) -> Tasks:
    variables: dict[str, str] = {}
    tasks: Tasks = {}
    recipe: list[str] = []
    for line in _lines(text):
        if line.startswith((" ", "\t")):
            recipe.append(
                _JUST_REFERENCE.sub(lambda name: variables.get(name[1], "$_"), _without_prefix(line))
            )
        elif assignment := _JUST_ASSIGNMENT.fullmatch(line):
            variables[assignment[1]] = assignment[2][:200]
        elif heading := _JUST_RECIPE.fullmatch(line):
            recipe = []
            tasks[heading[1]] = Task([name for name in heading[3].split() if name != "&&"], recipe)
    for _, lines in tasks.values():
        if lines and lines[0].startswith("#!"):  # such a recipe is one script
            lines[:] = ["\n".join(lines)]
    return tasks


def _lines(text: str) -> list[str]:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\\\n", " ").split("\n")


def _without_prefix(line: str) -> str:
    return line.lstrip().lstrip("@-+")


def _assign(variables: dict[str, str], name: str, operator: str, value: str) -> None:
    value = value.strip()
    if operator == "?=":
        variables.setdefault(name, value)
    elif operator == "+=":
        variables[name] = f"{variables.get(name, '')} {value}".strip()[:LONGEST_LINE]
    else:
        variables[name] = f"$(shell {value})" if operator == "!=" else value


class _MakeVariables:
    """One that the Makefile does not set becomes a variable of the shell's, whose value may be unknown."""

    def __init__(self, values: dict[str, str]) -> None:
        self._values = values
        self._allowance = 64 * LONGEST_LINE  # variables that name each other can multiply without end

    def is_spent(self) -> bool:
        return self._allowance < 0

    def expand(self, text: str, depth: int = 0) -> str:
        self._allowance -= len(text) + 16
        if depth > DEEPEST_VARIABLE or self.is_spent():
            return "$_"
        return _MAKE_REFERENCE.sub(lambda found: self._value(found[1] or found[2] or "", depth), text)

    def _value(self, reference: str, depth: int) -> str:
        if reference == "$":
            return "$"
        if reference in self._values:
            return self.expand(self._values[reference], depth + 1)
        function, _, argument = reference.partition(" ")
        if function == "shell":
            return f"$({self.expand(argument, depth + 1)})"
        if function in ("wildcard", "abspath", "realpath", "strip"):
            return self.expand(argument, depth + 1)
        return f"${{{reference}}}" if reference.isidentifier() else "$_"
