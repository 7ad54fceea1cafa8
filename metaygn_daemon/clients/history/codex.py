"""Codex CLI's rollouts. A line is `{timestamp, type, payload}`; the first versions wrote bare payloads."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from metaygn_daemon.clients import codex, fields
from metaygn_daemon.clients.history.codex_calls import Calls, Step
from metaygn_daemon.clients.history.items import Item, Spent, Transcript, Unknown, in_time_order
from metaygn_daemon.clients.history.lines import Json, convert_lines
from metaygn_daemon.clients.install.codex import Codex
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.events import Event, EventKind, ToolCall

NAME = codex.NAME
PATTERNS: tuple[str, ...] = ("*.jsonl",)

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_OF_NO_USE = re.compile(
    r"(?i)reasoning|search|image|plan|review|thread_|collab|subagent|compact|_begin|_started|tool_?call"
    r"|^(?:state|message|world_state|token_usage_record|additional_tools|ghost_snapshot|error|warning"
    r"|HookPrompt)$"
)
_NOT_TYPED = re.compile(r"<[a-z]+_[a-z_]+[ >]|<skill>|# AGENTS\.md instructions")
_FOLDER = re.compile(r"<cwd>([^<\n]+)</cwd>|Current working directory: ([^\n]+)")
_AFTER_EDITOR_CONTEXT = "## My request for Codex:"
_REVIEWERS_PROMPT = "The following is the Codex agent history"


def usual_places() -> list[Path]:
    return [Codex.user_folder() / name for name in ("sessions", "archived_sessions")]


def identify(path: Path, opening: Json) -> list[Transcript]:
    is_bare = opening.keys() >= {"id", "timestamp", "instructions"}
    if opening.get("type") != "session_meta" and not is_bare:
        return []
    meta = fields.table(opening, "payload") or opening
    parent_id = fields.name(_spawning(meta), "parent_thread_id")
    remote = fields.text(fields.table(meta, "git"), "repository_url")
    return [Transcript(NAME, path, fields.name(meta, "id"), parent_id, remote=remote)]


def read(transcript: Transcript) -> Iterator[Item]:
    paths = (transcript.path, *transcript.children)
    seen = set()
    for item in in_time_order(_Rollout(transcript.session_id).read(path) for path in paths):
        # A subagent's file may open with a copy of its parent's.
        if isinstance(item, Event) and (call := item.call or next((r.call for r in item.results), None)):
            if (item.kind, call.id) in seen:
                continue
            seen.add((item.kind, call.id))
        yield item


def _spawning(meta: Json) -> Json:
    return fields.table(fields.table(fields.table(meta, "source"), "subagent"), "thread_spawn")


class _Rollout:
    def __init__(self, session_id: str) -> None:
        self._session_id = session_id
        self._calls = Calls()
        self._meta: Json | None = None
        self._agent_id = ""
        self._is_reviewers = False  # Codex's own, whose prompts quote another session
        self._begun = False
        self._time: float | None = None
        self._model: str | None = None
        self._prompt = ""  # the latest, until anything else happens: some versions report it twice
        self._last_words = ""  # they were a stop only if no tool call follows

    def read(self, path: Path) -> Iterator[Item]:
        yield from convert_lines(path, self._convert)
        yield from self._end_turn()
        if self._is_reviewers:
            yield Unknown(NAME, "a reviewer's session")

    def _convert(self, line: Json) -> Iterable[Item]:
        if self._is_reviewers:
            return ()
        if not self._session_id:
            raise BadInputError("the rollout names no session.")
        self._time = fields.timestamp(line) or self._time
        record = fields.table(line, "payload") or line
        if self._meta is None:
            self._open(record)
            return ()
        if record.get("type") == "item_completed":
            record = fields.table(record, "item")
        if record is line and record.get("type") == "message":
            return self._bare_message(record)
        is_envelope = line.get("type") in ("event_msg", "response_item")
        kind = fields.name(record if is_envelope else line, "type") or fields.name(line, "record_type")
        if kind == "token_count":
            report = codex.usage_in(line)
            return [Spent(self._session_id, report)] if report else ()
        return self._tool_record(kind, record) or self._other_record(kind, record)

    def _open(self, meta: Json) -> None:
        self._meta = meta
        self._calls.cwd = fields.folder(meta, "cwd")
        self._calls.reports_nested_commands = meta.get("history_mode") == "paginated"
        if _spawning(meta):
            self._agent_id = fields.name(meta, "id")
        elif fields.table(meta, "source").keys() & {"subagent", "internal"}:
            self._is_reviewers = True

    def _tool_record(self, kind: str, record: Json) -> Iterator[Event] | None:
        if kind in _CALLS:
            self._prompt = self._last_words = ""
            return self._steps(self._calls.begin(record))
        if kind in _OUTPUTS:
            return self._steps(self._calls.answer(record))
        if kind in ("exec_command_end", "CommandExecution"):
            return self._steps(self._calls.command_ended(record))
        if kind in ("patch_apply_end", "FileChange"):
            return self._steps(self._calls.patch_ended(record))
        return None

    def _other_record(self, kind: str, record: Json) -> Iterator[Item]:
        words = fields.text(record, "message") or fields.content_text(record.get("content"))
        if kind in ("user_message", "UserMessage"):
            yield from self._typed(words)
        elif kind in ("agent_message", "AgentMessage"):
            self._prompt = ""
            self._last_words = "" if record.get("phase") == "commentary" else words
        elif kind in ("task_complete", "turn_complete"):
            self._last_words = fields.text(record, "last_agent_message") or self._last_words
            yield from self._end_turn()
        elif kind == "turn_aborted":
            self._prompt = self._last_words = ""
        elif kind in ("turn_context", "session_meta"):
            self._calls.cwd = fields.folder(record, "cwd") or self._calls.cwd
            self._model = fields.name(record, "model") or self._model
        elif kind == "compacted":
            yield from self._event("SessionStart", EventKind.SESSION_START, resumed=True)
        elif not _OF_NO_USE.search(kind):
            yield Unknown(NAME, kind)

    def _bare_message(self, message: Json) -> Iterator[Event]:
        words = fields.content_text(message.get("content"))
        if message.get("role") == "assistant":
            self._last_words = words
        elif words.startswith("<environment_context>") and (named := _FOLDER.search(words)):
            self._calls.cwd = fields.folder({"cwd": named[1] or named[2]}, "cwd")
        elif message.get("role") == "user":
            yield from self._typed(words)

    def _typed(self, words: str) -> Iterator[Event]:
        prompt = words.rpartition(_AFTER_EDITOR_CONTEXT)[2].strip()
        if words.startswith(_REVIEWERS_PROMPT):
            self._is_reviewers = True
        elif prompt not in ("", self._prompt) and not (self._agent_id or _NOT_TYPED.match(prompt)):
            if self._last_words:
                yield from self._end_turn()
            self._prompt = prompt
            skill = fields.skill_named(prompt, "$")
            yield from self._event("UserPromptSubmit", EventKind.PROMPT, text=prompt, skill=skill)

    def _end_turn(self) -> Iterator[Event]:
        yield from self._steps(self._calls.abandon())
        if self._last_words and not self._agent_id:
            yield from self._event("Stop", EventKind.STOP, text=self._last_words)
        self._prompt = self._last_words = ""

    def _steps(self, steps: Iterator[Step]) -> Iterator[Event]:
        for what, cwd in steps:
            if isinstance(what, ToolCall):
                yield from self._event("PreToolUse", EventKind.TOOL_CALL, cwd, call=what)
            else:
                yield from self._event("PostToolUse", EventKind.TOOL_RESULT, cwd, results=(what,))

    def _event(self, name: str, kind: EventKind, cwd: str = "", **more: Any) -> Iterator[Event]:
        """The first is preceded by the session's start, whose folder is taken for the project."""
        if not self._begun and not self._agent_id:
            self._begun = True
            yield from self._event("SessionStart", EventKind.SESSION_START)
        yield Event(
            client=NAME,
            name=name,
            kind=kind,
            session_id=self._session_id,
            agent_id=self._agent_id,
            cwd=cwd or self._calls.cwd,
            time=self._time,
            model=self._model,
            **more,
        )
