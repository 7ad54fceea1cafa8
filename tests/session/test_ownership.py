"""Only `session/` writes a session's state, and only its table moves an episode between states."""

import ast
from pathlib import Path

import metaygn_daemon
from metaygn_daemon.model import session
from metaygn_daemon.session.episode_states import TRACKS

SOURCE = Path(metaygn_daemon.__file__).parent
HOLDERS = {"session", "ledger", "task", "episode", "evidence", "red", "streak", "tracker", "round_"}
FIELDS = {field for shape in vars(session).values() for field in getattr(shape, "__struct_fields__", ())}
MUTATORS = {"add", "append", "clear", "discard", "extend", "pop", "remove", "setdefault", "update"}


def nodes(*packages):
    for package in packages:
        for path in (SOURCE / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                yield path, node


def written(node):
    """The expression whose value this node changes, if any."""
    if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
        return node
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in MUTATORS:
        return node.func.value
    return None


def is_state(expression):
    """Whether it reaches through a field of the state, as in `context.task.episodes[0].changes`."""
    while isinstance(expression, ast.Attribute | ast.Subscript):
        holder = ast.unparse(expression.value).rpartition(".")[2]
        if holder in HOLDERS and getattr(expression, "attr", None) in FIELDS | {"critique"}:
            return True
        expression = expression.value
    return False


def writers(*packages):
    targets = ((path, written(node)) for path, node in nodes(*packages))
    return [f"{path.name}: {ast.unparse(target)}" for path, target in targets if target and is_state(target)]


def test_nothing_outside_the_session_package_writes_its_state():
    assert writers("session")
    assert writers("loop", "engine", "coach", "audit", "guard", "reports", "server", "proxy", "cli") == []


def test_the_flags_that_store_an_episodes_states_are_named_nowhere_else():
    flags = {state.value for track in TRACKS for state in track[1:]}
    assert flags <= set(session.OpenEpisode.__struct_fields__)
    used = [path.name for path, node in nodes(".") if isinstance(node, ast.Attribute) and node.attr in flags]
    assert used == []
