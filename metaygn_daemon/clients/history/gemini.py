"""Gemini CLI's chats: JSON Lines, or in older versions one JSON document."""

import contextlib
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from metaygn_daemon.clients import fields, gemini
from metaygn_daemon.clients.history.items import Damaged, Item, Spent, Transcript, Unknown, in_time_order
from metaygn_daemon.clients.history.lines import Json, convert_lines
from metaygn_daemon.clients.install.gemini import Gemini
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.events import Event, ToolKind
from metaygn_daemon.model.payloads import parse_object

NAME = gemini.NAME
PATTERNS: tuple[str, ...] = ("*.jsonl", "session-*.json")

_NOTICES = ("info", "error", "warning")
_NOT_TYPED = ("<session_context>", "<state_snapshot>", "System: Please continue")
_ATTACHMENTS = "--- Content from referenced files ---"
_WORKSPACE = re.compile(r"<session_context>.{0,2000}?Workspace Directories:\*\*\s+- ([^\n]+)", re.DOTALL)
_OLD_SHELL_HEAD = re.compile(r"^Directory: [^\n]*\n(?=Output: )", re.MULTILINE)
_OLD_EMPTY_FIELD = re.compile(r"\n(?:(?:Error|Exit Code|Signal|Background PIDs): \(none\)|Signal: 0)(?=\n)")


def usual_places() -> list[Path]:
    return sorted((Gemini.user_folder() / "tmp").glob("*/chats"))


def identify(path: Path, opening: Json) -> list[Transcript]:
    if "projectHash" not in opening and not path.match("session-*.json"):
        return []
    # A subagent's chat lies in a folder that is named after its parent.
    parent_id = path.parent.name if opening.get("kind") == "subagent" else ""
    return [Transcript(NAME, path, fields.name(opening, "sessionId"), parent_id)]


def read(transcript: Transcript) -> Iterator[Item]:
    chats = [_Chat(path) for path in (transcript.path, *transcript.children)]
    for chat in chats:
        yield from chat.load()
    session_id, folder = chats[0].id, chats[0].folder()
    if not session_id:
        yield Damaged(transcript.path, 0, "it names no session.")
        return
    yield from in_time_order(_Converter(session_id, folder, chat).items() for chat in chats)


class _Chat:
    def __init__(self, path: Path) -> None:
        self.messages: dict[str, Json] = {}  # by id: one is written again as it grows
        self._path = path
        self._header: Json = {}

    @property
    def id(self) -> str:
        return fields.name(self._header, "sessionId")

    @property
    def is_subagent(self) -> bool:
        return self._header.get("kind") == "subagent"

    def load(self) -> Iterator[Item]:
        if self._path.suffix != ".json":
            yield from convert_lines(self._path, self._take)
            return
        try:
            yield from self._take(parse_object(self._path.read_bytes()))
        except BadInputError as error:
            yield Damaged(self._path, 0, str(error))

    def folder(self) -> str:
        """A chat gives only a hash of its project's folder, so each likely folder is tried against that."""
        candidates = list(self._folders_noted())
        for message in self.messages.values():
            for call in fields.tables(message, "toolCalls"):
                for key in ("file_path", "absolute_path", "dir_path", "path"):
                    path = PurePosixPath(fields.folder(fields.table(call, "args"), key))
                    candidates += map(str, (path, *path.parents))
        wanted = fields.text(self._header, "projectHash")
        exact = (name for name in candidates if hashlib.sha256(name.encode()).hexdigest() == wanted)
        return next(exact, None) or next(self._folders_noted(), "")

    def _folders_noted(self) -> Iterator[str]:
        marker = self._path.parent.parent / ".project_root"
        with contextlib.suppress(OSError):
            if marker.is_file():
                yield marker.read_text(errors="replace").strip()
        first = next(iter(self.messages.values()), {})
        if named := _WORKSPACE.match(fields.content_text(first.get("content"))):
            yield named[1]

    def _take(self, line: Json) -> Iterator[Item]:
        if "sessionId" in line:
            self._header = line
        elif "id" in line:
            self.messages[fields.name(line, "id")] = line
        elif not line.keys() & {"$set", "$patch", "$rewindTo"}:  # what was rewound had still happened
            yield Unknown(NAME, next(iter(line), ""))
        for message in fields.tables(line, "messages") + fields.tables(
            fields.table(line, "$set"), "messages"
        ):
            self.messages.setdefault(fields.name(message, "id") or str(len(self.messages)), message)


class _Converter:
    def __init__(self, session_id: str, folder: str, chat: _Chat) -> None:
        self._session_id, self._folder, self._chat = session_id, folder, chat
        self._stop: Event | None = None  # it was a stop only if no tool call follows

    def items(self) -> Iterator[Item]:
        for message in self._chat.messages.values():
            kind = fields.name(message, "type")
            if kind == "user":
                yield from self._prompt(message)
            elif kind == "gemini":
                yield from self._answer(message)
            elif kind not in _NOTICES:
                yield Unknown(NAME, kind)
        yield from self._finish()

    def _finish(self) -> Iterator[Event]:
        if self._stop and not self._chat.is_subagent:
            yield self._stop
        self._stop = None

    def _prompt(self, message: Json) -> Iterator[Event]:
        typed = fields.content_text(message.get("displayContent") or message.get("content"))
        typed = typed.partition(_ATTACHMENTS)[0].partition("<hook_context>")[0].strip()
        if typed and not typed.startswith(_NOT_TYPED) and not self._chat.is_subagent:
            yield from self._finish()
            yield self._event(message, "BeforeAgent", prompt=typed)

    def _answer(self, message: Json) -> Iterator[Item]:
        if report := gemini.usage_in(message):
            yield Spent(self._session_id, report)
        if said := fields.content_text(message.get("content")).strip():
            self._stop = self._event(message, "AfterAgent", prompt_response=said)
        for call in fields.tables(message, "toolCalls"):
            self._stop = None
            if fields.name(call, "name"):
                yield from self._call(call)

    def _call(self, call: Json) -> Iterator[Event]:
        tool = {"tool_name": fields.name(call, "name"), "tool_input": fields.table(call, "args")}
        yield self._event(call, "BeforeTool", **tool)
        if call.get("status") not in ("success", "error"):
            return
        parts = [fields.table(part, "functionResponse") for part in fields.tables(call, "result")]
        answer = fields.table(parts[0], "response") if parts else {}
        response: Json = {"llmContent": _output(answer), "returnDisplay": call.get("resultDisplay")}
        if call["status"] == "error":
            response["error"] = {"message": fields.text(answer, "error")}
        event = self._event(call, "AfterTool", **tool, tool_response=response)
        result = event.results[0]
        # A command that ran is a success here, whatever its exit status.
        if call["status"] == "error" and result.call.kind is ToolKind.SHELL:
            event = replace(event, results=(replace(result, unconfirmed=True),))
        yield event

    def _event(self, record: Json, name: str, **more: object) -> Event:
        payload = {"hook_event_name": name, "session_id": self._session_id, "cwd": self._folder, **more}
        return replace(
            gemini.parse(payload, fields.timestamp(record)),
            agent_id=self._chat.id if self._chat.is_subagent else "",
            model=fields.name(record, "model") or None,
        )


def _output(answer: Json) -> str:
    """As a hook gets it today. Older versions repeat the command, and print the fields that are empty."""
    output = fields.text(answer, "output")
    if output.endswith("</hook_context>"):
        output = output.rpartition("\n\n<hook_context>")[0] or output
    head = _OLD_SHELL_HEAD.search(output) if output.startswith("Command: ") else None
    return _OLD_EMPTY_FIELD.sub("", output[head.end() :]) if head else output
