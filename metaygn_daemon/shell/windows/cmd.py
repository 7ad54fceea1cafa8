"""Translate the language of cmd.exe and of batch files."""

import re
import shlex
from collections.abc import Callable
from itertools import dropwhile

from metaygn_daemon.shell.findings import TooIntricateError

DEEPEST_NESTING = 8  # of `if`, `for` and `start` in one command

_TOKEN = re.compile(
    r"""(?P<comment>^[ \t@]*+(?:rem\b|:)[^\n]*+)|(?P<joiner>&&|\|\|?|[&\n])|(?P<redirect>\d?>>?(?:&\d)?|<)"""
    r"""|(?P<bracket>[()])|(?P<word>(?:"[^"\n]*+"?|\^(?s:.)|[^\s&|<>()"^])++)""",
    re.IGNORECASE | re.MULTILINE,
)
_VARIABLE = re.compile(r"%(~dp0)|%~?(\d)|[%!](\w++)[%!]|%%?(?:~[fdpnx]*?)?([A-Za-z])(?!\w)")
_SWITCHES = re.compile(r"(?://?-?[A-Za-z?](?::-?\w*+)?)++")
_ATTACHED_SWITCHES = re.compile(r"(rd|rmdir|del|erase|cd)(/.*)", re.IGNORECASE)
_COMPARISONS = ("==", "equ", "neq", "lss", "leq", "gtr", "geq")
_SYNONYMS = {"erase": "del", "rmdir": "rd", "chdir": "cd", "rename": "ren", "xcopy": "copy", "echo.": "echo"}


def translate(source: str) -> str:
    code: list[str] = []
    words: list[str] = []
    for token in _TOKEN.finditer(source.replace("\r\n", "\n").replace("^\n", "") + "\n"):
        if token.lastgroup == "joiner":
            if words:
                code += (_command(words), token[0] if token[0] in ("|", "&&", "||") else "\n")
            words = []
        elif token.lastgroup != "comment":
            words.append(token[0])
    return " ".join(code[:-1])


def _is_switch(word: str) -> bool:
    """Git Bash's users double the slash."""
    return bool(_SWITCHES.fullmatch(word))


def _command(words: list[str], depth: int = 0) -> str:
    """Brackets only group commands, all of which are judged."""
    if depth > DEEPEST_NESTING:
        raise TooIntricateError("it nests too deeply")
    words = list(dropwhile(lambda word: word.lstrip("@").lower() in ("(", ")", "call", "else", ""), words))
    name = words[0].lstrip("@").lower() if words else "rem"
    if name == "rem":
        return ":"
    if name == "if":
        return "\n".join(_command(branch, depth + 1) for branch in _branches(words[1:]))
    if name == "for":
        return _loop(words[1:], depth + 1)
    if name == "start":
        rest = [word for word in words[1:] if not _is_switch(word) and word != '""']
        return _command(rest, depth + 1)
    if attached := _ATTACHED_SWITCHES.fullmatch(name):
        name, words = attached[1], [*attached.groups(), *words[1:]]
    arguments, redirects = _without_redirects([word for word in words[1:] if word not in ("(", ")")])
    return " ".join([_simple(_SYNONYMS.get(name, name), words[0].lstrip("@"), arguments), *redirects])


def _simple(name: str, written: str, arguments: list[str]) -> str:
    if name == "set":
        return _set(" ".join(arguments).replace('"', ""))
    if name not in _BUILT_IN:
        program = written if re.search(r'[./\\%"]', name) else name
        return " ".join(map(_word, [program, *arguments]))
    switches = set(re.findall(r"/(.)", "".join(filter(_is_switch, arguments)).lower().replace("//", "/")))
    paths = [_word(word) for word in arguments if not _is_switch(word)]
    return ":" if "?" in switches else _BUILT_IN[name](paths, switches)


def _branches(words: list[str]) -> list[list[str]]:
    """The commands of an `if`, without its condition."""
    words = list(dropwhile(lambda word: word.lower() in ("/i", "not"), words))
    if len(words) > 1 and words[1].lower() in _COMPARISONS:
        words = words[3:]
    else:
        words = words[1 if words and "==" in words[0] else 2 :]
    lowered = [word.lower() for word in words]
    if "else" not in lowered:
        return [words]
    return [words[: lowered.index("else")], words[lowered.index("else") + 1 :]]


def _loop(words: list[str], depth: int) -> str:
    """`for [/d] [/r FOLDER] %i in (ITEMS) do COMMAND`. The variable keeps its value for later lines."""
    lowered = [word.lower() for word in words]
    if "in" not in lowered[1:] or "do" not in lowered:
        return ":"
    start, end = lowered.index("in", 1), lowered.index("do")
    items = [_word(item) for word in words[start + 1 : end] for item in word.split(",") if item not in "()"]
    if "/f" in lowered[:start]:
        items = ['"$(cat)"']
    elif "/r" in lowered[:start]:
        folder = next((word for word in words[: start - 1] if not _is_switch(word)), ".")
        items = [f"{_word(folder)}/'**'/{item}" for item in items]
    name = re.sub(r"\W", "_", words[start - 1][-1])
    return f"for item_{name} in {' '.join(items) or '.'}; do {_command(words[end + 1 :], depth)}\ndone"


def _without_redirects(words: list[str]) -> tuple[list[str], list[str]]:
    kept, redirects = [], []
    rest = iter(words)
    for word in rest:
        if not re.fullmatch(r"\d?>>?(?:&\d)?|<", word):
            kept.append(word)
        elif "&" in word:
            redirects.append(word)
        else:
            redirects.append(f"{word} {_word(next(rest, 'nul'))}")
    return kept, redirects


def _word(word: str) -> str:
    text = re.sub(r'\^(.)|"', r"\1", word).replace("\\", "/")
    if text.lower() == "nul":
        return "/dev/null"
    pieces: list[str] = []
    position = 0
    for variable in _VARIABLE.finditer(text):
        pieces += (shlex.quote(text[position : variable.start()]), _value(variable))
        position = variable.end()
    return "".join(piece for piece in (*pieces, shlex.quote(text[position:])) if piece != "''") or "''"


def _value(variable: re.Match[str]) -> str:
    script_folder, position, name, item = variable.groups()
    if script_folder:
        return '"${psscriptroot}"/'
    if item:
        return f'"${{item_{item}}}"'
    return '"${PWD}"' if (name or "").lower() == "cd" else f'"${{{(position or name).upper()}}}"'


def _set(text: str) -> str:
    name, equals, value = text.partition("=")
    if equals:
        return f"export {name.upper()}={_word(value)}" if name.isidentifier() else ":"
    return f"env | grep -i {_word(name)}" if name else "env"


def _delete(paths: list[str], switches: set[str]) -> str:
    """`del` takes the files in a folder that it is given, and with /s looks for the name at every depth."""
    if "s" not in switches:
        return f"rm -- {' '.join(paths)}"
    commands = []
    for path in paths:
        if "*" in path or "." in path.rpartition("/")[2].strip(".'"):
            commands.append(f'rm -- "$(dirname {path})"/\'**\'/"$(basename {path})"')
        else:
            commands.append(f"rm -r -- {path}")
    return "; ".join(commands) or ":"


_BUILT_IN: dict[str, Callable[[list[str], set[str]], str]] = {
    "del": _delete,
    "rd": lambda paths, switches: f"{'rm -r' if 's' in switches else 'rmdir'} -- {' '.join(paths)}",
    "cd": lambda paths, _: "cd " + ("' '".join(paths) or "."),
    "copy": lambda paths, _: f"cp -r -- {' '.join(paths)}",
    "move": lambda paths, _: f"mv -- {' '.join(paths)}",
    "ren": lambda paths, _: f"mv -n -- {' '.join(paths)}",
    "type": lambda paths, _: f"cat -- {' '.join(paths)}",
    "echo": lambda paths, _: f"echo {' '.join(paths)}",
}
