"""What inline JavaScript, Ruby, Perl or PHP would do, read from its calls and their literal arguments."""

import re
import shlex
from typing import NamedTuple

from metaygn_daemon.shell.script import Action, Effect


class CallEffects(NamedTuple):
    effects: list[Effect]  # with paths as the code spells them
    commands: list[str]  # shell code that it starts


MOST_ARGUMENT_TOKENS = 60

_TOKEN = re.compile(
    r"""(?P<home>homedir\(\)|env\.HOME|ENV\[['"]HOME['"]\]|\$ENV\{['"]?HOME['"]?\}|Dir\.home|getenv\(['"]HOME['"]\))"""
    r"""|(?P<string>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""
    r"|\\.|(?<!\S)(?://|\#)[^\n]*+|(?P<here>cwd\(\)|Dir\.pwd)|(?P<owner>[A-Za-z_]\w*+(?=\.[$A-Za-z_]))"
    r"|(?P<name>[$\w]++)|(?P<mark>[()\[\]{},;=+\n])"
)
_HOME = re.compile(r"^(?:~|\$ENV\{HOME\}|[$#]\{(?:[^{}]{0,40}(?:HOME|home)[^{}]{0,4})\})")
_TREES = frozenset({"rmSync", "rm", "rmdirSync", "rm_rf", "rm_r", "rmtree", "remove_tree", "removeSync"})
_ACTIONS = {
    **dict.fromkeys(_TREES | {"remove_dir", "remove_entry", "emptyDirSync", "rimrafSync"}, Action.DELETE),
    **dict.fromkeys(("unlink", "unlinkSync", "rm_f", "remove", "delete"), Action.DELETE),
    **dict.fromkeys(("writeFile", "writeFileSync", "writeTextFile", "file_put_contents"), Action.WRITE),
    **dict.fromkeys(("truncate", "truncateSync", "write"), Action.WRITE),
    **dict.fromkeys(("appendFile", "appendFileSync"), Action.APPEND),
    **dict.fromkeys(("readFile", "readFileSync", "readTextFile", "file_get_contents"), Action.READ),
    **dict.fromkeys(("read", "readlines", "open"), Action.READ),
}
_COMMON_WORDS = frozenset({"remove", "delete", "write", "read", "truncate"})  # of files only on these:
_FILE_OWNERS = frozenset({"File", "IO", "FileUtils", "Deno", "Bun", "os", "fs", "fse"})
_STARTS = frozenset(
    {"system", "exec", "execSync", "spawn", "spawnSync", "execFile", "execFileSync", "shell_exec", "popen"}
)
_BUILDERS = frozenset({"join", "resolve", "expand_path", "require", "glob"})


class _Token(NamedTuple):
    kind: str | None
    text: str


def read_other_code(source: str, home: str, *, backticks_run: bool = False) -> CallEffects:
    tokens = [_Token(found.lastgroup, found[0]) for found in _TOKEN.finditer(source) if found.lastgroup]
    deeds, variables = CallEffects([], []), dict[str, str]()
    names = {token.text.strip("'\"").removeprefix("node:") for token in tokens}
    for index, (kind, text) in enumerate(tokens):
        if text.startswith("`") and (backticks_run or tokens[index - 1].text == "$"):  # Bun.$`...`
            deeds.commands.append(text[1:-1])
        assigns = text == "=" and index > 0
        if not (assigns or (kind == "name" and (text in _ACTIONS or text in _STARTS))):
            continue
        before = tokens[index - 1].text if index else ""
        values = _arguments(tokens[index + 1 : index + MOST_ARGUMENT_TOKENS], variables, home)
        if assigns:
            variables[before] = values[0][:4096] if values else ""
        elif text in _STARTS and values and (text != "exec" or backticks_run or "child_process" in names):
            deeds.commands.append(
                shlex.join(values) if len(values) > 1 and " " not in values[0] else values[0]
            )
        elif (
            text in _ACTIONS
            and values
            and values[0]
            and (text not in _COMMON_WORDS or before in _FILE_OWNERS)
        ):
            deeds.effects.append(_effect(text, values))
    return deeds


def _effect(function: str, values: list[str]) -> Effect:
    action = _ACTIONS[function]
    if function == "open" and values[1:2] in (["w"], ["wb"], ["a"]):
        return Effect(Action.APPEND if values[1] == "a" else Action.WRITE, values[0])
    text = values[1] if action in (Action.WRITE, Action.APPEND) and len(values) > 1 else None
    return Effect(action, values[0], action is Action.DELETE and "unlink" not in function, new=text or None)


def _arguments(tokens: list[_Token], variables: dict[str, str], home: str) -> list[str]:
    """The values of the leading arguments, up to the first that cannot be told."""
    values, depth = [""], 0
    floor = int(tokens[:1] == [_Token("mark", "(")])
    for index, (kind, text) in enumerate(tokens):
        if kind in ("home", "here"):
            values[-1] = home if kind == "home" else "."
        elif kind == "string":
            if index < 2 or tokens[index - 2].text != "require":
                values[-1] += _HOME.sub(lambda _: home, text[1:-1]).replace("\\n", "\n")
        elif kind == "name" and text not in _BUILDERS:
            if not variables.get(text):
                return values[:-1]
            values[-1] += variables[text]
        elif text == "," and depth > floor:
            values[-1] += "/"  # within path.join(...)
        elif text == ",":
            values.append("")
        depth += (text == "(") - (text == ")")
        if depth < 0 or text in (";", "{", "}", "=") or (depth == 0 and text in (")" * floor, "\n")):
            break
    return values if values[-1] else values[:-1]
