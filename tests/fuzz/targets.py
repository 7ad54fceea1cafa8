"""Each parser, with real inputs to start from and what must hold for any input. No command is ever run."""

import ast
import asyncio
import contextlib
import json
import shlex
import sqlite3
import tempfile
from collections.abc import Callable
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import msgspec
import orjson

from metaygn_daemon.checks.output import tidy
from metaygn_daemon.checks.readers import TOOLS
from metaygn_daemon.clients import CLIENTS
from metaygn_daemon.clients.history import find_transcripts, read_transcript
from metaygn_daemon.clients.history.conversation import conversation
from metaygn_daemon.engine.world import build_world
from metaygn_daemon.loop import runner
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.model.checks import Status
from metaygn_daemon.model.events import Event, EventKind, in_powershell
from metaygn_daemon.model.session import Session
from metaygn_daemon.model.settings import Settings, TrajectorySettings
from metaygn_daemon.model.text import plain
from metaygn_daemon.privacy import known
from metaygn_daemon.privacy.redact import excerpt, redact
from metaygn_daemon.proxy.dialects import Api, read_conversation
from metaygn_daemon.proxy.pruner import Pruner
from metaygn_daemon.store import credentials
from metaygn_daemon.store.database import open_scratch_database
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.trajectories import open_trajectories
from metaygn_daemon.trajectories import checkpoints, entries
from tests.checks import recordings
from tests.fuzz import changes, texts
from tests.fuzz.mutations import TESTS, damage_json_lines, damage_text
from tests.guard import calls, test_elisions, test_scripts
from tests.privacy import ordinary_places
from tests.proxy import chats, test_usage
from tests.trajectories import episodes

_OPENCODE = next(TESTS.glob("clients/history/fixtures/opencode-*.sql"))
_OPENCODE_TABLES = ("session", "message", "part")


class Target(NamedTuple):
    check: Callable  # raises for a finding
    seeds: Callable
    damage: Callable


@cache
def _world():
    return build_world(Home.locate(), Settings(), open_scratch_database())


def _step(session, event):
    """No stage fails, and all that comes of it can be stored."""
    step = runner.step(session, event, _world(), Facts())
    if step.errors:
        raise step.errors[0][1]
    msgspec.json.encode(session)
    signable = (step.verdict, step.effects, [result.exit_code for result in event.results])
    orjson.dumps(msgspec.to_builtins(signable), option=orjson.OPT_STRICT_INTEGER)
    return step.verdict


def _run_commands(*runs):
    """Each is a command, its output and its status."""
    session = Session(id="s", client="claude-code", project=calls.PLACE.project)
    fields = {"client": session.client, "session_id": "s", "cwd": session.project, "name": "fuzzed"}
    for run in runs:
        _step(session, Event(kind=EventKind.TOOL_RESULT, results=(recordings.result_of(*run),), **fields))


def check_shell(data):
    command = data.decode(errors="replace")
    if verdict := calls.judge(command):
        assert verdict.reason.encode() == plain(verdict.reason).encode()
    _run_commands(("pytest", chats.failure(), 1), (command, "", 0), (command, "1 failed in 0.02s", 1))


@cache
def shell_seeds():
    """The guard's cases, and the strings in the tests of the shell analysis and of what is a check."""
    sources = [*sorted(TESTS.glob("shell/test_*.py")), TESTS / "checks/test_commands.py"]
    nodes = [node for path in sources for node in ast.walk(ast.parse(path.read_bytes()))]
    cases = [case for name in ("stops.txt", "passes.txt") for cs in calls.cases(name).values() for case in cs]
    commands = [*cases, *(node.value for node in nodes if isinstance(node, ast.Constant))]
    return [each.encode(errors="replace") for each in commands if isinstance(each, str) and " " in each]


def damage_command(data, chance):
    """Half the time, with a few words of another command."""
    if chance.random() < 0.5:
        return damage_text(data, chance)
    words, other = data.split(b" "), chance.choice(shell_seeds()).split(b" ")
    at, start = chance.randint(0, len(words)), chance.randrange(len(other))
    words[at : at + chance.randrange(3)] = other[start : start + chance.randint(1, 4)]
    return b" ".join(words)


def check_windows_shells(data):
    code = data.decode(errors="replace")
    for command in (in_powershell(code), shlex.join(["cmd", "/c", code])):
        if verdict := calls.judge(command):
            assert verdict.reason.encode() == plain(verdict.reason).encode()


def windows_shell_seeds():
    return [
        line.lstrip(">").encode() for lines in calls.cases("windows_shells.txt").values() for line in lines
    ]


def check_scripts(data):
    """The text is taken for each kind of file that a call can run, and for what a write puts there."""
    text = data.decode(errors="replace")
    files = dict.fromkeys(("Makefile", "justfile", "package.json", "dev.sh", "db.sql"), text)
    verdict = test_scripts.judge_in(
        files, "make test purge; just reset; npm run seed; ./dev.sh up; psql -f db.sql"
    )
    assert verdict is None or verdict.rule != "shell.unreadable"
    calls.judge({"tool": "Write", "file_path": "cart.py", "content": text})


def script_seeds():
    return [text.encode() for text in (*test_scripts.FILES.values(), test_elisions.ELISIONS)]


def check_readers(data):
    """The first line is the command. It is tried alone, behind a pipe and behind a task runner."""
    command, _, output = data.decode(errors="replace").partition("\n")
    text = tidy(output)
    for tool in TOOLS:
        tool.read(text)
    _run_commands((command, output, 1), (command, output, 1))
    for line, exit_code in ((command, 0), (f"{command} 2>&1 | tail -40", 0), ("make check", 2)):
        for check in recordings.checks_of(line, output, exit_code):
            assert bool(check.failures) == (check.status is Status.FAILED)
            assert all(failure.signature for failure in check.failures)


def reader_seeds():
    return [f"{command}\n{output}".encode() for command, _, output in recordings.RECORDINGS.values()]


def check_recording(data):
    with tempfile.NamedTemporaryFile(suffix=".jsonl") as file:
        Path(file.name).write_bytes(data)
        _replay(Path(file.name))


def _replay(path):
    sessions = {}
    msgspec.json.encode(list(conversation(path)), enc_hook=str)
    for event in chain.from_iterable(map(read_transcript, find_transcripts([path]))):
        if isinstance(event, Event):
            client = CLIENTS[event.client]
            new = Session(id=event.session_id, client=event.client, project=event.cwd)
            verdict = _step(sessions.setdefault(event.session_id, new), event)
            assert '"allow"' not in json.dumps(client.reply(event, verdict))


def check_opencode(data):
    """Each line is a row of its database, after the table's name."""
    with tempfile.NamedTemporaryFile(suffix=".db") as file:
        with contextlib.closing(sqlite3.connect(file.name)) as database:
            database.executescript(_OPENCODE.read_text().replace("COMMIT;", ""))
            for table in _OPENCODE_TABLES:
                database.execute(f"DELETE FROM {table}")
            for line in data.splitlines():
                with contextlib.suppress(ValueError, TypeError, OverflowError, RecursionError, sqlite3.Error):
                    table, *row = json.loads(line)
                    row = [json.dumps(value) if isinstance(value, dict | list) else value for value in row]
                    if table in _OPENCODE_TABLES:
                        database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
            database.commit()
        _replay(Path(file.name))


def opencode_seeds():
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.executescript(_OPENCODE.read_text())
        sessions, messages, parts = (
            [[table, *row] for row in database.execute(f"SELECT * FROM {table}")]
            for table in _OPENCODE_TABLES
        )
    seeds = []
    for message in messages:
        own = [[*row[:-1], json.loads(row[-1])] for row in (message, *parts) if message[1] in row[1:3]]
        seeds.append(b"".join(json.dumps(row).encode() + b"\n" for row in (*sessions, *own)))
    return seeds


def recording_seeds():
    """The clients' own payloads, a few at a time, and a transcript."""
    files = [
        path.read_bytes().splitlines(True) for path in sorted(TESTS.glob("clients/recordings/*/*.jsonl"))
    ]
    seeds = [b"".join(lines[start : start + 8]) for lines in files for start in range(0, len(lines), 8)]
    seeds += [path.read_bytes() for path in sorted(TESTS.glob("clients/history/fixtures/*.jsonl"))]
    documents = sorted(TESTS.glob("clients/history/fixtures/*.json"))
    seeds += [json.dumps(json.loads(path.read_bytes())).encode() for path in documents]
    usage = {"id": "msg_1", "model": "m", "usage": test_usage.START}
    common = {"sessionId": "s", "cwd": "/work/app", "timestamp": "2026-01-01T12:00:00Z", "isSidechain": False}
    lines = [
        common | {"type": message["role"], "message": message | usage, "toolUseResult": {"stdout": "done"}}
        for message in _chat(Api.ANTHROPIC, thinking=False, attempts=1).messages
    ]
    lines += [
        common | {"type": "system", "subtype": "compact_boundary"},
        common | {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Go on."}},
        common | {"type": "assistant", "message": {"content": "All tests pass."}},
    ]
    return seeds + [b"".join(json.dumps(line).encode() + b"\n" for line in lines)] * (len(seeds) // 3)


def check_stream(data):
    """The count does not depend on where the network cut the stream. No coding raises either."""
    reports = [test_usage.metered(data, size, streamed=True) for size in (len(data) or 1, 61, 7)]
    assert len({report and report.usage for report in reports}) == 1
    reports += [test_usage.metered(data, 61, streamed=False, content_encoding=c) for c in test_usage.CODINGS]
    for report in filter(None, reports):
        assert min(msgspec.structs.astuple(report.usage)) >= 0
        msgspec.json.encode(report)


def stream_seeds():
    events = (test_usage.MESSAGES, test_usage.CHAT)
    streams = ["".join(f"data: {json.dumps(event)}\n\n" for event in each).encode() for each in events]
    answer = json.dumps(test_usage.MESSAGES[0]["message"]).encode()
    return [*streams, *streams, *(pack(answer) for pack in test_usage.CODINGS.values())]


def check_conversation(data):
    """Nothing is skipped as a fault, a retry gets the same bytes, and each call keeps its result."""
    api, connection = Api.OPENAI if b'"tool_calls"' in data else Api.ANTHROPIC, _scratch()
    connection.execute("DELETE FROM proxy_turns")
    pruner = Pruner(_world(), connection, lambda _: None)
    pruner.faults.contained = lambda _: contextlib.nullcontext()
    first, again = (asyncio.run(pruner.prune(api, data, None)).body for _ in range(2))
    assert first == again
    if first:
        own, sent = (read_conversation(api, body) for body in (data, first))
        assert [each.id for each in sent.exchanges] == [each.id for each in own.exchanges]
        if own.thinks:
            assert repr(sent.messages[: own.last_reply + 1]) == repr(own.messages[: own.last_reply + 1])


_scratch = cache(open_scratch_database)


def _chat(api, *, thinking, attempts):
    chat = chats.Chat(chats.Bench(), api, thinking=thinking)
    for step in chats.attempts(attempts):
        chat.write(step)
    return chat


def conversation_seeds():
    chosen = [_chat(api, thinking=thinking, attempts=2) for api in Api for thinking in (False, True)]
    return [json.dumps(chat.body).encode() for chat in chosen]


def check_export(data):
    """Only what was signed verifies. A forger can sign anything, so it is tried without signatures too."""
    key, earlier, exports = _exports()
    if episodes.checked([data], key).ok:
        assert _values(data) in map(_values, exports)
    with contextlib.ExitStack() as stack:
        for module in (checkpoints, entries):
            stack.enter_context(mock.patch.object(module, "is_signed", return_value=True))
        for extends in (None, earlier):
            msgspec.json.encode(episodes.checked([data], None, extends))


@cache
def _exports():
    """Of a log with a rotation and an erasure: early, whole and selected."""
    with (
        tempfile.TemporaryDirectory() as folder,
        open_trajectories(Home.at(Path(folder)), TrajectorySettings()) as log,
    ):
        episodes.record_many(log, 2)
        key, early = episodes.key_of(log), episodes.exported(log)
        earlier = checkpoints.read_checkpoint(json.loads(early[-1]))
        log.rotate_key()
        episodes.record_many(log, 1, start=2)
        log.erase_records([episodes.rows(log)[0]["id"]])
        later = (episodes.exported(log), episodes.exported(log, project="/srv/shop", extends=earlier))
    return key, earlier, [b"".join(lines) for lines in (early, *later)]


def _values(export):
    lines = export.decode().replace("\ufeff", "").encode().splitlines()
    return [json.loads(line) for line in lines if line.strip()]


def check_secrets(data):
    """Whatever is taken from a credential file is then hidden, and redacting never fails."""
    try:
        secrets = credentials.secrets_of("/nowhere/.env", data)
        known.add(secrets)
        assert not any(secret in redact(f"got {secret} back") for secret in secrets if "RED" not in secret)
        msgspec.json.encode(excerpt(data.decode(errors="replace"), 300))
    finally:
        known.clear()


def secret_seeds():
    texts = ["\n".join(case[1:]) for case in ordinary_places.CASES] + ordinary_places.LOOK_ALIKES
    return ["\n".join(texts[start : start + 4]).encode() for start in range(0, len(texts), 4)]


TARGETS = {
    "shell": Target(check_shell, shell_seeds, damage_command),
    "windows": Target(check_windows_shells, windows_shell_seeds, damage_text),
    "scripts": Target(check_scripts, script_seeds, damage_text),
    "readers": Target(check_readers, reader_seeds, damage_text),
    "recordings": Target(check_recording, recording_seeds, damage_json_lines),
    "opencode": Target(check_opencode, opencode_seeds, damage_json_lines),
    "audit": Target(changes.check_audit, changes.audit_seeds, damage_text),
    "workspace": Target(changes.check_workspace, changes.workspace_seeds, damage_text),
    "messages": Target(texts.check_message, texts.message_seeds, damage_text),
    "project": Target(texts.check_project_file, texts.project_file_seeds, damage_text),
    "stream": Target(check_stream, stream_seeds, damage_json_lines),
    "conversation": Target(check_conversation, conversation_seeds, damage_json_lines),
    "export": Target(check_export, lambda: _exports()[2], damage_json_lines),
    "secrets": Target(check_secrets, secret_seeds, damage_text),
}
