"""Episodes to record, and short ways to seal, export and verify them."""

import io
import json

from metaygn_daemon.model.checks import Failure
from metaygn_daemon.model.episodes import (
    Action,
    Critique,
    Ending,
    Episode,
    Round,
    TaskOutcome,
    TaskType,
    VerifiableError,
)
from metaygn_daemon.model.verdicts import InterventionKind
from metaygn_daemon.store.trajectory_export import Export, Filter
from metaygn_daemon.trajectories.lines import read_lines
from metaygn_daemon.trajectories.verifier import verify

NOON = 1_767_268_800.0  # 2026-01-01T12:00:00Z
DAY = 86_400
CHECK = Action("Bash", command="pytest -q")


def edit(line, path="price.py"):
    return Action("Edit", paths=(path,), diff=f"@@ -1 +1 @@\n-    return 0\n+    {line}\n")


def sighting(*revision, level=0, signatures=("total",), output="E   assert 0 == 12  # é\u2028😀"):
    failures = tuple(Failure(name, f"test_{name}", "AssertionError", "assert 0 == 12") for name in signatures)
    return Round(
        VerifiableError("test", CHECK.command, output, 1, failures),
        Critique(InterventionKind.CRITIQUE, f"Critique at level {level}.", level),
        list(revision),
    )


def episode(name="0", ending=Ending.FIXED, rounds=None, **fields):
    defaults = {
        "session_id": "session",
        "model": "some-model",
        "initial_attempt": [edit("return 0"), CHECK],
        "opened_at": NOON - 2.5,
        "closed_at": NOON,
    }
    rounds = rounds or [
        sighting(edit("return 1"), CHECK),
        sighting(edit(f"return sum_{name}"), CHECK, level=1),
    ]
    return Episode(
        id=f"episode-{name}", task_id=f"task-{name}", ending=ending, rounds=rounds, **defaults | fields
    )


def task_of(item, **fields):
    defaults = {"client": "claude-code", "project": "/srv/shop", "goal": "Fix the total.", "verified": True}
    return TaskOutcome(
        id=item.task_id, session_id=item.session_id, type=TaskType.BUGFIX, edited=True, **defaults | fields
    )


def record(log, item, **task_fields):
    log.hold(item)
    log.release(task_of(item, **task_fields))
    log.seal()


def record_many(log, count, start=0):
    """Alternately in two projects, a day apart."""
    for number in range(start, start + count):
        item = episode(str(number), closed_at=NOON + number * DAY)
        record(log, item, project="/srv/blog" if number % 2 else "/srv/shop")


def exported(log, form="rl2f", demo=False, extends=None, max_chars=None, tool_calls=False, **wanted):
    shape = {"max_chars": max_chars, "tool_calls": tool_calls}
    return list(Export(log, form, Filter(**wanted), demo=demo, extends=extends, **shape))


def rows(log, form="rl2f", **options):
    return [
        row for row in map(json.loads, exported(log, form, **options)) if row.get("record") != "checkpoint"
    ]


def checked(lines, key=None, extends=None):
    return verify(read_lines(io.BufferedReader(io.BytesIO(b"".join(lines))), "export"), key, extends)


def key_of(log):
    return log.signed_head()[1].key


def files_holding(folder, text):
    return [path.name for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
