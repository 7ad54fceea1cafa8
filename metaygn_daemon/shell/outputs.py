"""What a command would print, for the few where that can be told without running it."""

import posixpath
import re
from base64 import b64decode
from collections.abc import Callable

from metaygn_daemon.shell.find_command import search_of
from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.paths import UNKNOWN_FOLDER, is_glob, name_of
from metaygn_daemon.shell.scope import ShellState, Stream
from metaygn_daemon.shell.words import unescape

SOME_NAME = "?*"  # stands for names that were picked from a listing, where a star would stand for all

_PLACEHOLDER = re.compile(r"%[-\d.]{0,8}[sdbq]")
_SELECTING = frozenset({"grep", "egrep", "rg", "head", "tail", "awk", "sed", "fzf"})
_REORDERING = frozenset({"sort", "uniq", "tac", "tr"})
_FOLDER_QUERIES: dict[tuple[str, ...], str] = {
    ("go", "env", "GOPATH"): "go",
    ("go", "env", "GOMODCACHE"): "go/pkg/mod",
    ("go", "env", "GOCACHE"): ".cache/go-build",
}


def output_of(
    argv: list[str],
    stdin: Stream,
    scope: ShellState,
    project: str,
    contents: Callable[[str, ShellState], Stream],
) -> Stream:
    program, arguments = name_of(argv[0]), argv[1:]
    origins = (*stdin.origins[-8:], program)
    if program in ("cat", "tee"):
        names = Options(arguments).operands if program == "cat" else []
        source = stdin if names in ([], ["-"]) else contents(names[0], scope)
        return Stream(
            source.text, source.exact and len(names) < 2, (*source.origins[-8:], program), source.file
        )
    if (text := _exact(program, arguments, stdin, scope, project)) is not None:
        return Stream(text, True, origins)
    return Stream(_likeness(program, arguments, stdin, scope), False, origins)


def _exact(program: str, arguments: list[str], stdin: Stream, scope: ShellState, project: str) -> str | None:
    match program, arguments:
        case "echo", ["-e" | "-ne" | "-en", *words]:
            return unescape(" ".join(words)) + "\n"
        case "echo", ["-n", *words]:
            return " ".join(words)
        case "echo", _:
            return " ".join(arguments) + "\n"
        case "printf", ["--", template, *values] | [template, *values]:
            return _formatted(unescape(template), values)
        case ":" | "true", _:
            return ""
        case "pwd", _:
            return scope.cwd or UNKNOWN_FOLDER
        case ("which", [name]) | ("command", ["-v", name]):
            return name
        case "whoami", _:
            return name_of(scope.home)
        case "git", ["rev-parse", "--show-toplevel"] if not scope.remote:
            return project
        case "dirname" | "basename" | "realpath" | "readlink", [*_, path] if "$" not in path:
            whole = scope.resolve(path)
            return {"dirname": posixpath.dirname(path) or ".", "basename": name_of(path)}.get(program, whole)
        case "base64", ["-d" | "-D" | "--decode"] if stdin.literal:
            return _decoded(stdin.literal)
    return None


def _likeness(program: str, arguments: list[str], stdin: Stream, scope: ShellState) -> str | None:
    """Paths or globs that stand for the files that a command would name."""
    if folder := _FOLDER_QUERIES.get((program, *arguments)):
        return f"{scope.home}/{folder}"
    if program == "mktemp":
        return "/tmp/tmp.XXXXXX"
    if search := search_of(program, arguments):
        return "\n".join(search.matches)
    if program == "ls":
        names = Options(arguments).operands or ["*"]
        return "\n".join(name if is_glob(name) or "-d" in arguments else f"{name}/*" for name in names)
    if program == "git" and arguments == ["ls-files"]:
        return "**/*"
    if program == "git" and (arguments == ["ls-files", "-m"] or "--name-only" in arguments):
        return f"**/{SOME_NAME}"
    if program in _REORDERING:
        return stdin.text
    if program in _SELECTING and stdin.text is not None:
        return re.sub(r"(?<![^/\n])\*$", SOME_NAME, stdin.text, flags=re.MULTILINE)
    if program in ("grep", "rg"):
        options = Options(arguments, "-t -g --include --exclude --exclude-dir")
        if options.has("-l", "--files-with-matches"):
            return "\n".join(f"{root}/**/{SOME_NAME}" for root in options.operands[1:] or ["."])
    return None


def _formatted(template: str, values: list[str]) -> str | None:
    places = len(_PLACEHOLDER.findall(template))
    rounds = max(1, -(-len(values) // places)) if places else 1
    if rounds > 1 and len(template) > 200:
        return None
    rest = iter(values)
    return _PLACEHOLDER.sub(lambda _: next(rest, ""), template * rounds).replace("%%", "%")


def _decoded(text: str) -> str | None:
    try:
        return b64decode(text).decode()
    except ValueError:
        return None
