"""Translate PowerShell's statements and expressions. `cmdlets` knows the commands."""

import re
import shlex
from itertools import pairwise

from metaygn_daemon.shell.windows import cmdlets
from metaygn_daemon.shell.windows.cmdlets import ITEM, Argument
from metaygn_daemon.shell.windows.powershell_syntax import (
    Block,
    Group,
    Method,
    Part,
    Statement,
    Variable,
    Word,
    parse,
)

_KEYWORDS = frozenset(
    "if elseif else try catch finally while do until for switch function param begin process end".split()  # noqa: SIM905
)
_SPECIAL_VARIABLES = {"_": ITEM, "home": "HOME", "pwd": "PWD"}
_CONSTANTS = {"true": "true", "false": "false", "null": "/dev/null"}
_REDIRECT = re.compile(r"([\d*]?)(>>?)(&\d)?")
_ATTACHED_VALUE = re.compile(r"-[A-Za-z]\w*+:")
_WHERE = ("where-object", "where", "?")
_LISTERS = ("get-childitem", "gci", "ls", "dir")
_TO_BOOLEAN = ("!", "!!", "[bool]")
_NAME_TESTS = ("-eq", "-like", "-match")


def translate(source: str) -> str:
    return _code(parse(source))


def _code(statements: list[Statement]) -> str:
    lines = [_statement(each.stages) + ("" if each.then == ";" else f" {each.then}") for each in statements]
    return "\n".join(lines).removesuffix("&&").removesuffix("||") or ":"


def _statement(stages: list[list[Word]]) -> str:
    match stages[0]:
        case [Word([Variable(name)]), Word(_, "=" | "+="), *value]:
            return _assignment(name, [value, *stages[1:]])
        case [Word(_, keyword), Word([Group([loop])]), Word([Block(body)]), *rest] if (
            keyword.lower() == "foreach"
        ):
            return f"{_foreach(loop.stages, body)}\n{_statement([rest])}"
        case [Word(_, keyword), *rest] if keyword.lower() in _KEYWORDS:
            return "\n".join(map(_clause, rest)) or ":"
    stages = _with_name_filter([stage for stage in stages if stage])
    codes = [_stage(stage, is_piped=number > 0) for number, stage in enumerate(stages)]
    return " | ".join(codes) or ":"


def _clause(word: Word) -> str:
    """A condition runs for its value, and prints nothing."""
    match word.parts:
        case [Block(statements)]:
            return _code(statements)
        case [Group(statements)]:
            return f': "$({_code(statements)}\n)"'
    return ":"


def _assignment(name: str, stages: list[list[Word]]) -> str:
    variable, values = _variable(name), _values([Group([Statement(stages, ";")])])
    if name.lower().startswith("env:"):
        return f"export {variable}={''.join(values)}"
    return f"{variable}=({' '.join(values)})"


def _foreach(stages: list[list[Word]], body: list[Statement]) -> str:
    match stages[0]:
        case [Word([Variable(name)]), _, *items]:
            values = _values([Group([Statement([items, *stages[1:]], ";")])])
            return f"for {_variable(name)} in {' '.join(values)}; do {_code(body)}\ndone"
    return _code(body)


def _with_name_filter(stages: list[list[Word]]) -> list[list[Word]]:
    """`Get-ChildItem | Where-Object Name -like PATTERN` is a listing with a filter."""
    if len(stages) < 2 or stages[0][0].bare.lower() not in _LISTERS or not _is_where(stages[1]):
        return stages
    patterns = [Word(["*", *word.parts]) for word in _names_tested(stages[1][1:])]
    if not patterns:
        return stages
    if any("env:" in word.bare.lower() for word in stages[0]):
        return [stages[0], [Word(["sls"], "sls"), *patterns], *stages[2:]]
    listed = [word for pattern in patterns for word in (Word([","], ","), pattern)][1:]
    return [[*stages[0], Word(["-Include"], "-Include"), *listed], *stages[2:]]


def _is_where(stage: list[Word]) -> bool:
    return stage[0].bare.lower() in _WHERE


def _names_tested(condition: list[Word]) -> list[Word]:
    match condition:
        case [Word([Block([statement])])]:
            condition = statement.stages[0]
    return [value for test, value in pairwise(condition) if test.bare.lower() in _NAME_TESTS]


def _stage(words: list[Word], *, is_piped: bool) -> str:
    words, redirects = _without_redirects(words)
    is_called = bool(words) and words[0].bare in ("&", ".")
    words = words[is_called:]
    match words:
        case []:
            code = ":"
        case [Word([Block(statements) | Group(statements)])]:
            code = _code(statements)
        case [Word([Method() as method])]:
            code = _method(method) or ":"
        case _ if _is_where(words):
            code = "grep ."
        case [first, *rest] if is_called or first.bare:
            code = _command(first, _arguments(rest), is_piped=is_piped)
        case _:
            code = "printf '%s\\n' " + " ".join(_expression(words))
    if "\n" in code or ";" in code or (redirects and ">" in code):
        code = f"{{ {code}\n}}"
    return " ".join([code, *redirects])


def _without_redirects(words: list[Word]) -> tuple[list[Word], list[str]]:
    kept, redirects = [], []
    rest = iter(words)
    for word in rest:
        redirect = _REDIRECT.fullmatch(word.bare)
        if redirect is None:
            kept.append(word)
        elif redirect[3]:
            redirects.append("2>&1")
        else:
            target = "".join(_values(next(rest, Word([Variable("null")])).parts))
            redirects.append(f"{'2' if redirect[1] == '2' else ''}{redirect[2]} {target}")
    return kept, redirects


def _command(first: Word, arguments: list[Argument], *, is_piped: bool) -> str:
    name = first.bare.lower()
    if (code := cmdlets.translate(name, arguments, is_piped=is_piped)) is not None:
        return code
    program = shlex.quote(name) if name and not re.search(r"[./\\]", name) else "".join(_values(first.parts))
    return " ".join([program, *(value for each in arguments for value in each.values if value != "--%")])


def _arguments(words: list[Word]) -> list[Argument]:
    """Words with commas between them are one list."""
    arguments: list[Argument] = []
    continues = False
    for word in words:
        if word.bare == ",":
            continues = bool(arguments)
        elif continues:
            arguments[-1].values.extend(_values(word.parts))
            continues = False
        else:
            arguments.append(_argument(word))
    return arguments


def _argument(word: Word) -> Argument:
    match word.parts:
        case [Block(statements)]:
            return Argument(["'{}'"], block=_code(statements))
        case [str(start), *_] if _ATTACHED_VALUE.match(start):
            return Argument(_values(word.parts), start)
    return Argument(_values(word.parts), word.bare)


def _expression(words: list[Word]) -> list[str]:
    """A value, a list of them, or text joined by `+`. Of any other expression, only its commands count."""
    is_test = any(part in _TO_BOOLEAN for part in words[0].parts[:1])
    if not is_test and all(word.bare == "+" for word in words[1::2]):
        return _values([part for word in words[::2] for part in word.parts])
    values = [value for word in words if word.bare != "," for value in _values(word.parts)]
    if not is_test and all(word.bare == "," for word in words[1::2]):
        return values
    return [f'"$(test {" ".join(values)})"']


def _values(parts: list[Part]) -> list[str]:
    """The shell words for one of PowerShell's."""
    match parts:
        case [Group(statements)] if statements and all(map(_is_expression, statements)):
            return [value for statement in statements for value in _expression(statement.stages[0])]
        case [str(text), *rest] if text == "~" or text.startswith(("~/", "~\\")):
            parts = [Variable("home"), text[1:], *rest]
    return ["".join(_part(part) for part in parts if part != "") or "''"]


def _is_expression(statement: Statement) -> bool:
    words = statement.stages[0]
    if len(statement.stages) > 1 or not words:
        return False
    return not words[0].bare and not any(word.bare in ("=", "+=") for word in words)


def _part(part: Part) -> str:
    match part:
        case str(text):
            return shlex.quote(text if "\n" in text else text.replace("\\", "/"))
        case Variable(name):
            return _CONSTANTS.get(name.lower()) or f'"${{{_variable(name)}}}"'
        case Group(statements) | Block(statements):
            return f'"$({_code(statements)}\n)"'
        case Method(_, "length" | "substring"):
            return '"${result}"'
        case Method(owner):
            code = _method(part)
            return f'"$({code}\n)"' if code else _part(owner or Variable("result"))


def _variable(name: str) -> str:
    """Names ignore case, so the environment's are written in capitals and the others in small letters."""
    scope, _, name = name.lower().rpartition(":")
    name = re.sub(r"\W", "_", name, flags=re.ASCII)
    return name.upper() if scope == "env" else _SPECIAL_VARIABLES.get(name, name or "_")


def _method(method: Method) -> str | None:
    """The few of .NET's methods that scripts use in place of cmdlets."""
    if method.name == "delete" and method.owner is not None:
        return f"rm {'-r ' * bool(method.arguments)}-- {_part(method.owner)}"
    match method.name, ["".join(_values(word.parts)) for word in method.arguments]:
        case "delete", [path, *recursive]:
            return f"rm {'-r ' * bool(recursive)}-- {path}"
        case "readalltext" | "readalllines" | "readallbytes", [path, *_]:
            return f"cat -- {path}"
        case "writealltext" | "writealllines", [path, text, *_]:
            return f"printf %s {text} > {path}"
        case "downloadstring", [url]:
            return f"curl {url}"
        case "getenvironmentvariable", [name, *_]:
            return f"printenv {name}"
    return None
