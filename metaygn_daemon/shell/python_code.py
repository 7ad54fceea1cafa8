"""What a piece of Python would do to files, and which commands it would start."""

import ast
import re
import shlex
import warnings

from metaygn_daemon.model.text import well_formed
from metaygn_daemon.shell.other_code import CallEffects, read_other_code
from metaygn_daemon.shell.script import Action, Effect

UNKNOWN = "${…}"
LONGEST_VALUE = 1 << 16
LONGEST_PARSED = 1 << 16  # a syntax tree takes a few hundred bytes for each character

# Parsing costs about a microsecond a character, and most inline Python does none of this.
_WORTH_PARSING = re.compile(
    r"(?:open|_text|_bytes|rmtree|remove|unlink|rename|move|copy\w{0,4}|system|truncate|os\.replace)\("
    r"|subprocess|map\(os\.|from (?:shutil|os) import"
)
_STARTS = frozenset(
    {"os.system", "os.popen"}
    | {f"subprocess.{name}" for name in ("run", "call", "check_call", "check_output", "Popen", "getoutput")}
)
_TRANSFERS = {
    **dict.fromkeys(("os.rename", "os.replace", "shutil.move"), Action.MOVE),
    **dict.fromkeys(("shutil.copy", "shutil.copy2", "shutil.copyfile"), Action.COPY),
}
_SAME_PATH = frozenset(
    {"str", "abspath", "realpath", "normpath", "resolve", "absolute", "fspath", "list", "sorted"}
)
_JOINS = frozenset({"Path", "PurePath", "PosixPath", "joinpath"})
_TEMPORARY = frozenset({"mkdtemp", "mktemp", "TemporaryDirectory", "NamedTemporaryFile"})


def read_python(source: str, home: str) -> CallEffects:
    if not _WORTH_PARSING.search(source):
        return CallEffects([], [])
    if len(source) > LONGEST_PARSED:
        return read_other_code(source, home)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
        reader = _Reader(home)
        reader.block(tree.body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return read_other_code(source, home)
    return reader.deeds()


class _Reader:
    """Follows the statements in order, and knows the value of a name where it is a string or a path."""

    def __init__(self, home: str) -> None:
        self._home = home
        self._values: dict[str, str] = {}
        self._imports: dict[str, str] = {}
        self._effects: list[Effect] = []
        self._commands: list[str] = []
        self._replaced: list[tuple[str, str]] = []
        self._written: dict[str, str] = {}

    def deeds(self) -> CallEffects:
        """A file that is read and then written is being edited, most often by `text.replace(old, new)`."""
        read = {effect.path for effect in self._effects if effect.action is Action.READ}
        old, new = ("\n".join(pair[side] for pair in self._replaced) or None for side in (0, 1))
        effects = [
            Effect(Action.MODIFY, effect.path, old=old, new=new)
            if effect.action is Action.WRITE and effect.path in read
            else Effect(effect.action, effect.path, effect.recursive, new=self._written.get(effect.path))
            for effect in self._effects
        ]
        return CallEffects(effects, self._commands)

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def _statement(self, node: ast.AST) -> None:
        match node:
            case ast.Import(names=names):
                self._imports |= {name.asname: name.name for name in names if name.asname}
            case ast.ImportFrom(module=module, names=names):
                self._imports.update({name.asname or name.name: f"{module}.{name.name}" for name in names})
            case ast.Assign(targets=[target], value=value) | ast.withitem(value, target):
                self._bind(target, self._value(value))
            case ast.For(target=target, iter=ast.List(elts=items) | ast.Tuple(elts=items)) if _is_flat(node):
                for item in items:
                    self._bind(target, self._value(item))
                    self.block(node.body)
            case ast.For(target=target, iter=items):
                self._bind(target, self._value(items))
                self.block(node.body)
            case ast.expr():
                self._value(node)
            case _:
                for child in ast.iter_child_nodes(node):
                    self._statement(child)

    def _bind(self, target: ast.expr | None, value: str) -> None:
        if isinstance(target, ast.Tuple) and len(target.elts) == 3:  # what os.walk yields
            self._bind(target.elts[0], value)
        elif isinstance(target, ast.Name):
            self._values[target.id] = value if len(value) < LONGEST_VALUE else UNKNOWN

    def _value(self, node: ast.AST) -> str:
        match node:
            case ast.Constant(value=value):
                return well_formed(value) if isinstance(value, str) else UNKNOWN
            case ast.Name(id=name):
                return self._values.get(name, UNKNOWN)
            case ast.Call():
                return self._call(node)
            case ast.BinOp(left, ast.Add() | ast.Div() as operator, right):
                return self._value(left) + "/" * isinstance(operator, ast.Div) + self._value(right)
            case ast.JoinedStr(values=parts):
                return "".join(
                    self._value(
                        getattr(part, "value", part) if isinstance(part, ast.FormattedValue) else part
                    )
                    for part in parts
                )
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return shlex.join(map(self._value, items))
            case ast.Subscript(slice=ast.Constant(value="HOME")):
                return self._home
            case ast.Attribute(value=owner, attr="parent"):
                return f"{self._value(owner)}/.."
            case ast.ListComp(element, [loop]) | ast.GeneratorExp(element, [loop]):
                self._bind(loop.target, self._value(loop.iter))
                self._value(element)
            case _:
                for child in ast.iter_child_nodes(node):
                    self._value(child)
        return UNKNOWN

    def _name(self, node: ast.expr) -> str:
        match node:
            case ast.Name(id=name):
                return self._imports.get(name, name)
            case ast.Attribute(value=owner, attr=name):
                return f"{self._name(owner)}.{name}"
            case ast.Call(ast.Name(id="__import__"), [ast.Constant(value=str(module))]):
                return well_formed(module)
        return ""

    def _call(self, node: ast.Call) -> str:
        owner = self._value(node.func.value) if isinstance(node.func, ast.Attribute) else UNKNOWN
        values = [self._value(argument) for argument in node.args]
        named = {keyword.arg: self._value(keyword.value) for keyword in node.keywords}
        name = self._name(node.func)
        if name == "map" and len(values) == 2:
            name, values = self._name(node.args[0]), values[1:]
        method = name.rpartition(".")[2]
        if name in _STARTS and values:
            folder = f"cd {shlex.quote(named['cwd'])}; " if "cwd" in named else ""
            self._commands.append(folder + values[0])
        elif method == "open":
            path, *rest = [owner, *values] if owner != UNKNOWN else values or [UNKNOWN]
            mode = named.get("mode", rest[0] if rest else "r")
            actions = {"w": Action.WRITE, "a": Action.APPEND, "x": Action.CREATE, "+": Action.MODIFY}
            self._note(next((actions[letter] for letter in mode if letter in actions), Action.READ), path)
            return path
        elif not self._function(name, values):
            self._method(method, owner, values)
        return self._path(name, method, owner, values)

    def _function(self, name: str, values: list[str]) -> bool:
        match name, values:
            case "shutil.rmtree" | "os.remove" | "os.unlink", [path, *_]:
                self._note(Action.DELETE, path, recursive=name == "shutil.rmtree")
            case "os.truncate", [path, *_]:
                self._note(Action.WRITE, path)
            case "re.sub", [old, new, *_]:
                self._replaced.append((old, new))
            case _, [source, target] if name in _TRANSFERS:
                self._note(_TRANSFERS[name], source)
                self._note(Action.WRITE, target)
            case _:
                return False
        return True

    def _method(self, method: str, owner: str, values: list[str]) -> None:
        match method, values:
            case "read_text" | "read_bytes", _:
                self._note(Action.READ, owner)
            case "unlink", _:
                self._note(Action.DELETE, owner)
            case "write_text" | "write_bytes" | "write", [text, *_]:
                if method != "write":
                    self._note(Action.WRITE, owner)
                if text != UNKNOWN:
                    self._written[owner] = text
            case "replace", [old, new, *_] if UNKNOWN not in (old, new):
                self._replaced.append((old, new))

    def _path(self, name: str, method: str, owner: str, values: list[str]) -> str:
        """The value of a call that builds a path."""
        parts = values if owner == UNKNOWN else [owner, *values]
        if method in _JOINS or name.endswith("path.join"):
            return "/".join([owner, *values] if method == "joinpath" else values) or "."
        if method in _SAME_PATH or name in ("glob.glob", "shlex.split", "os.walk"):
            return parts[0] if parts else UNKNOWN
        if method == "split" and not values:  # a command, about to be run
            return owner
        if method in ("expanduser", "expandvars") and parts:
            return re.sub(r"^(~|\$HOME)", lambda _: self._home, parts[0])
        if method in ("glob", "rglob", "iterdir"):
            return f"{owner}/{'**/' * (method == 'rglob')}{values[0] if values else '*'}"
        if method == "home" or (method in ("getenv", "get") and values[:1] == ["HOME"]):
            return self._home
        if method in _TEMPORARY:
            return "/tmp/tmp.XXXXXX"
        return {"getcwd": ".", "cwd": ".", "gettempdir": "/tmp"}.get(method, UNKNOWN)

    def _note(self, action: Action, path: str, *, recursive: bool = False) -> None:
        if not path.startswith(UNKNOWN):
            self._effects.append(Effect(action, path, recursive))


def _is_flat(loop: ast.For) -> bool:
    """Only a short loop with no loop inside it is followed once for each item, to keep the work linear."""
    short = len(getattr(loop.iter, "elts", ())) <= 12
    return short and not any(isinstance(node, ast.For) for part in loop.body for node in ast.walk(part))
