"""The cmdlets that touch files or run code: their aliases, their parameters, and their POSIX equivalents.

Every value here is already a quoted word of shell code.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

ITEM = "psitem"  # the variable that stands for `$_`
MOST_VALUES = 16

_COMMON_SWITCHES = "recurse force whatif confirm verbose debug passthru"
_COMMON_VALUED = "erroraction warningaction errorvariable outvariable encoding credential"
_SHORT_NAMES = {"ea": "erroraction", "wi": "whatif", "lp": "path", "rf": "recurse", "fr": "recurse"}
_SAME_AS_PATH = ("literalpath", "filepath", "pspath")
_PARAMETER = re.compile(r"-([A-Za-z]\w*+)(:.*)?", re.DOTALL)
_TRAILING_STAR = re.compile(r"/\*'$")
_REGISTRY = re.compile(r"'?(?:hk[a-z]{1,2}:|registry::)", re.IGNORECASE)
_OTHER_DRIVE = re.compile(r"'?(?:env|variable|alias|function|cert):", re.IGNORECASE)


class Argument(NamedTuple):
    values: list[str]  # several, for a list
    bare: str = ""  # see Word; for `-Name:value`, the part up to the value
    block: str | None = None  # the code, for a script block


class Bound(NamedTuple):
    """A cmdlet's arguments, by the full names of its parameters in lower case."""

    given: dict[str, list[str]]
    blocks: list[str]
    is_piped: bool

    def words(self, *names: str) -> list[str]:
        return [word for name in names for word in self.given.get(name, ())]

    def line(self, name: str, default: str = "") -> str:
        return " ".join(self.words(name)) or default


class Cmdlet(NamedTuple):
    names: str  # its own, then its aliases
    translate: Callable[[Bound], str]
    positional: str = "path"
    valued: str = ""
    switches: str = ""


def translate(name: str, arguments: list[Argument], *, is_piped: bool) -> str | None:
    """None for a name that is not one of these cmdlets."""
    cmdlet = _BY_NAME.get(name)
    if cmdlet is None:
        return None
    bound = _bind(cmdlet, arguments, is_piped)
    return ":" if "whatif" in bound.given else cmdlet.translate(bound)


def for_each_item(code: str) -> str:
    return f"while read {ITEM}; do {code}\ndone"


def _bind(cmdlet: Cmdlet, arguments: list[Argument], is_piped: bool) -> Bound:
    switches = f"{_COMMON_SWITCHES} {cmdlet.switches}".split()
    valued = [*cmdlet.positional.split(), *cmdlet.valued.split(), *_SAME_AS_PATH, *_COMMON_VALUED.split()]
    given: dict[str, list[str]] = {}
    operands = []
    rest = iter([argument for argument in arguments if argument.block is None])
    for argument in rest:
        parameter = _PARAMETER.fullmatch(argument.bare)
        if parameter is None:
            operands.append(argument.values)
            continue
        name = _full_name(parameter[1].lower(), switches + valued)
        attached = [value.partition(":")[2] for value in argument.values[:1]] if parameter[2] else []
        if name in valued:
            values = _requoted(attached, argument) or next(rest, Argument([])).values
            given["path" if name in _SAME_AS_PATH else name] = values
        elif not any("false" in value for value in attached):
            given[name] = []
    free = [name for name in cmdlet.positional.split() if name not in given]
    for position, values in enumerate(operands if free else ()):
        given.setdefault(free[min(position, len(free) - 1)], []).extend(values)
    return Bound(given, [each.block for each in arguments if each.block is not None], is_piped)


def _full_name(written: str, names: list[str]) -> str:
    """Any beginning of a parameter's name will do."""
    if written in names:
        return written
    return _SHORT_NAMES.get(written) or next((name for name in names if name.startswith(written)), written)


def _requoted(attached: list[str], argument: Argument) -> list[str]:
    """Cutting `-Path:` off a word may have taken its opening quote."""
    quote = "'" if argument.values[0].startswith("'") else ""
    return [quote + value for value in attached if value] + argument.values[1:]


def _matches(bound: Bound, folders: list[str]) -> list[str]:
    """Globs for what the filters pick out below some folders."""
    depth = "/'**'" if "recurse" in bound.given else ""
    names = bound.words("filter", "include") or ["'?*'" if "exclude" in bound.given else "'*'"]
    folders = [_TRAILING_STAR.sub("'", folder) for folder in folders[:MOST_VALUES]]
    return [f"{folder}{depth}/{name}" for folder in folders for name in names[:MOST_VALUES]]


def _on_paths(bound: Bound, code: Callable[[str], str]) -> str:
    """The paths are either given or piped in."""
    if bound.is_piped and "path" not in bound.given:
        return for_each_item(code(f'"${ITEM}"'))
    return code(bound.line("path"))


def _get_child_item(bound: Bound) -> str:
    paths = bound.words("path") or ["."]
    if paths[0].lower().lstrip("'").startswith("env:"):
        name = paths[0].strip("'")[4:].strip("*/")
        return f"env | grep -i {name}" if name.isidentifier() else "env"
    if any("*" in path for path in paths) and not bound.words("filter", "include"):
        return _lines(paths)
    return _lines(_matches(bound, paths))


def _lines(words: list[str]) -> str:
    return f"printf '%s\\n' {' '.join(words)}"


def _remove_item(bound: Bound) -> str:
    paths = bound.words("path")
    if any(map(_REGISTRY.match, paths)):
        return f"reg delete {' '.join(paths)}"
    if any(map(_OTHER_DRIVE.match, paths)):
        return ":"
    remove = "rm -r --" if "recurse" in bound.given else "rm --"
    if paths and bound.words("filter", "include"):
        return f"{remove} {' '.join(_matches(bound, paths))}"
    return _on_paths(bound, lambda paths: f"{remove} {paths}")


def _transfer(program: str) -> Callable[[Bound], str]:
    def code(bound: Bound) -> str:
        options = " -r" * ("recurse" in bound.given and program == "cp")
        return _on_paths(
            bound, lambda paths: f"{program}{options} -- {paths} {bound.line('destination', '.')}"
        )

    return code


def _write(operator: str) -> Callable[[Bound], str]:
    def code(bound: Bound) -> str:
        source = "cat" if bound.is_piped else f"printf %s {bound.line('value')}"
        redirect = ">>" if {"append", "noclobber"} & bound.given.keys() else operator
        return "; ".join(f"{source} {redirect} {path}" for path in bound.words("path")[:MOST_VALUES]) or ":"

    return code


def _new_item(bound: Bound) -> str:
    if bound.line("itemtype", bound.line("type")).lower().lstrip("'").startswith(("d", "s", "j")):
        return f"mkdir {bound.line('path')}"
    if "name" in bound.given:
        bound.given["path"] = [f"{bound.line('path', '.')}/{bound.line('name')}"]
    return _write(">" if "force" in bound.given else ">>")(bound)


def _get_content(bound: Bound) -> str:
    if _OTHER_DRIVE.match(bound.line("path")):
        return _get_child_item(bound)
    return _on_paths(bound, lambda paths: f"cat -- {paths}")


def _get_item(bound: Bound) -> str:
    return _get_child_item(bound) if _OTHER_DRIVE.match(bound.line("path")) else _lines(bound.words("path"))


def _select_string(bound: Bound) -> str:
    options = "-iq" if "quiet" in bound.given else "-i"
    patterns = " ".join(f"-e {pattern}" for pattern in bound.words("pattern"))
    return f"grep {options} {patterns} {bound.line('path')}"


def _select_object(bound: Bound) -> str:
    if bound.line("property", bound.line("expandproperty")).lower() in ("name", "key"):
        return "cut -d= -f1"
    if "last" in bound.given:
        return f"tail -n {bound.line('last')}"
    return f"head -n {bound.line('first')}" if "first" in bound.given else "cat"


def _web_request(bound: Bound) -> str:
    options = {"method": "-X", "outfile": "-o", "infile": "-T", "body": "--data-raw"}
    words = [f"{option} {word}" for name, option in options.items() for word in bound.words(name)]
    return f"curl {' '.join(words)} {bound.line('uri')}"


def _rename_item(bound: Bound) -> str:
    return _on_paths(bound, lambda path: f'mv -n -- {path} "$(dirname {path})"/{bound.line("newname")}')


def _compress_archive(bound: Bound) -> str:
    return _on_paths(bound, lambda paths: f"zip -r {bound.line('destinationpath', '-')} {paths}")


def _expand_archive(bound: Bound) -> str:
    mode = "-o" if "force" in bound.given else "-n"
    return f"unzip {mode} {bound.line('path')} -d {bound.line('destinationpath', '.')}"


def _split_path(bound: Bound) -> str:
    program = "basename" if "leaf" in bound.given else "dirname"
    return f"{program} {bound.line('path')}"


def _stop_process(bound: Bound) -> str:
    return f"pkill {bound.line('name')}" if "name" in bound.given else f"kill {bound.line('id')}"


def _start_process(bound: Bound) -> str:
    return "cmd /c " + "' '".join(bound.words("path", "argumentlist"))


def _invoke_command(bound: Bound) -> str:
    return "{ " + "\n".join(bound.blocks or [":"]) + "\n}"


_CMDLETS = (
    Cmdlet("remove-item ri rm rmdir rd del erase", _remove_item, valued="filter include exclude"),
    Cmdlet(
        "get-childitem gci ls dir",
        _get_child_item,
        "path filter",
        "include exclude depth attributes",
        "file directory hidden name",
    ),
    Cmdlet("get-item gi resolve-path rvpa convert-path", _get_item),
    Cmdlet("get-content gc cat type", _get_content, valued="totalcount tail head first last", switches="raw"),
    Cmdlet("set-content sc", _write(">"), "path value", switches="nonewline"),
    Cmdlet("add-content ac", _write(">>"), "path value", switches="nonewline"),
    Cmdlet("out-file", _write(">"), valued="width", switches="append noclobber nonewline"),
    Cmdlet("clear-content clc", _write(">")),
    Cmdlet("new-item ni", _new_item, valued="itemtype type name value target"),
    Cmdlet("copy-item cpi cp copy", _transfer("cp"), "path destination", "filter include exclude"),
    Cmdlet("move-item mi mv move", _transfer("mv"), "path destination", "filter include exclude"),
    Cmdlet("rename-item rni ren", _rename_item, "path newname"),
    Cmdlet("compress-archive", _compress_archive, "path destinationpath", "compressionlevel"),
    Cmdlet("expand-archive", _expand_archive, "path destinationpath"),
    Cmdlet("set-location sl cd chdir", lambda bound: f"cd {bound.line('path')}"),
    Cmdlet("push-location pushd", lambda bound: f"pushd {bound.line('path', '.')}"),
    Cmdlet("pop-location", lambda _: "popd"),
    Cmdlet("get-location gl", lambda _: "pwd"),
    Cmdlet("join-path", lambda bound: f"echo {'/'.join(bound.words('path', 'childpath'))}", "path childpath"),
    Cmdlet("split-path", _split_path, switches="leaf parent"),
    Cmdlet("test-path", lambda bound: f"test -e {bound.line('path')}", valued="pathtype"),
    Cmdlet(
        "write-output write echo write-host",
        lambda bound: f"echo {bound.line('object')}",
        "object",
        "foregroundcolor",
    ),
    Cmdlet("select-string sls", _select_string, "pattern path", "context", "quiet simplematch casesensitive"),
    Cmdlet("select-object select", _select_object, "property", "expandproperty first last skip"),
    Cmdlet("sort-object format-table ft format-list fl out-string out-host", lambda _: "cat"),
    Cmdlet("measure-object measure", lambda _: "wc"),
    Cmdlet("out-null", lambda _: "cat > /dev/null"),
    Cmdlet("foreach-object foreach %", lambda bound: for_each_item(_invoke_command(bound))),
    Cmdlet("invoke-command icm", _invoke_command),
    Cmdlet("invoke-expression iex", lambda bound: f"pwsh -Command {bound.line('command', '-')}", "command"),
    Cmdlet(
        "invoke-webrequest iwr invoke-restmethod irm",
        _web_request,
        "uri",
        "method outfile infile body headers contenttype form timeoutsec",
    ),
    Cmdlet(
        "start-process saps start",
        _start_process,
        "path argumentlist",
        "verb workingdirectory windowstyle",
        "wait nonewwindow",
    ),
    Cmdlet("stop-process spps", _stop_process, "id", "name"),
)
_BY_NAME = {name: cmdlet for cmdlet in _CMDLETS for name in cmdlet.names.split()}
