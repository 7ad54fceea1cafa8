"""What an agent did, in terms that belong to no client."""

import shlex
from enum import StrEnum
from typing import Any, Self

from msgspec import Struct

from metaygn_daemon.model.effects import UsageReport
from metaygn_daemon.model.workspace import FileChange


class Place(Struct, frozen=True, cache_hash=True):
    """Where a call runs. All three are absolute, normalised POSIX paths."""

    cwd: str
    project: str
    home: str


class ToolKind(StrEnum):
    SHELL = "shell"
    READ = "read"  # returns the contents of files: reading, grepping
    EDIT = "edit"
    MCP = "mcp"
    OTHER = "other"


class EditKind(StrEnum):
    WRITE = "write"  # creates the file or replaces all of it
    APPEND = "append"
    MODIFY = "modify"
    DELETE = "delete"
    REVERT = "revert"  # put back from version control


class FileEdit(Struct, frozen=True, omit_defaults=True):
    """One change to one file, by an editing tool or through the shell."""

    path: str  # absolute
    kind: EditKind
    old: str | None = None  # the text that was replaced, where known
    new: str | None = None  # the text that was put in, where known
    patch: str | None = None  # unified diff hunks, where the client or the command gave them
    change: FileChange | None = None  # where snapshots saw it; `old` and `new` are then whole files


class Todo(Struct, frozen=True):
    id: str
    text: str  # empty where a call only changes its status
    pending: bool  # not yet begun


Files = tuple[tuple[str, str], ...]  # absolute paths with their text, which is empty where there is no file


class ToolCall(Struct, frozen=True):
    name: str  # the client's own name for the tool; MCP tools as mcp__server__tool
    kind: ToolKind
    id: str | None = None
    command: str = ""  # for SHELL
    reads: tuple[str, ...] = ()  # for READ: absolute paths
    edits: tuple[FileEdit, ...] = ()  # for EDIT
    arguments: dict[str, Any] = {}
    file_filter: str = ""  # for READ: a glob that narrows a search to some files
    reads_whole: bool = False  # for READ: it returns one file from its start to its end
    discards_worktree: bool = False  # it removes the worktree that it runs in, whatever that holds
    names_only: bool = False  # for READ: it returns names or counts, and no lines
    question: str = ""  # what it asks the person, who must answer before it returns
    delegates: bool = False  # it hands work to a subagent, and returns the subagent's report
    todos: tuple[Todo, ...] | None = None  # what it does to the agent's to-do list
    lists_all_todos: bool = False
    files: Files = ()  # those that it would run or replace, once they have been looked up for the guard

    @classmethod
    def shell(cls, command: str, call_id: str | None = None, name: str = "shell") -> Self:
        """A command that did not come from a client's tool."""
        return cls(name, ToolKind.SHELL, call_id, command)


def in_powershell(code: str) -> str:
    """The shell command that runs what a client's PowerShell tool was given."""
    return shlex.join(["pwsh", "-Command", code])


class ToolResult(Struct, frozen=True):
    call: ToolCall
    output: str = ""
    failed: bool = False  # the client reported an error
    exit_code: int | None = None  # of the whole command line; None where the client does not say
    interrupted: bool = False  # by the person or by a time limit, so it proves nothing either way
    unconfirmed: bool = False  # the client does not say whether it ran: it may have been refused
    in_background: bool = False  # still running: the outcome arrives as a BACKGROUND_DONE event
    output_file: str | None = None  # where the client keeps output that did not fit in the payload
    known_as: tuple[str, ...] = ()  # what the client calls a run in the background, and its output file
    ends: tuple[str, ...] = ()  # names of the background run whose outcome this is, or its call's id


class EventKind(StrEnum):
    SESSION_START = "session-start"
    PROMPT = "prompt"  # typed by a person
    TOOL_CALL = "tool-call"  # about to run
    TOOL_RESULT = "tool-result"
    TOOL_BATCH = "tool-batch"  # a turn's results, most of which other events have already reported
    BACKGROUND_DONE = "background-done"  # its result's call has only an id
    STOP = "stop"
    SUBAGENT_STOP = "subagent-stop"
    WAITING = "waiting"  # for the person: a permission prompt, an interruption, an API error
    SESSION_END = "session-end"
    OTHER = "other"


class Pause(StrEnum):
    """Why an agent waits for the person."""

    PERMISSION = "permission"
    QUESTION = "question"
    INTERRUPT = "interrupt"
    ERROR = "error"  # of the model's API


class Event(Struct, frozen=True, kw_only=True):
    client: str
    name: str  # the client's own name for the event
    kind: EventKind
    session_id: str
    agent_id: str = ""  # empty for the main agent
    cwd: str = ""
    time: float | None = None  # Unix seconds; without it, whatever depends on the clock stays off
    model: str | None = None
    transcript: str | None = None
    text: str = ""  # the prompt, or the agent's last message
    skill: str = ""  # the name of a skill that this event starts
    resumed: bool = False  # SESSION_START after a resume or a compaction
    cleared: bool = False  # SESSION_START in place of a session that the person cleared
    background_pending: bool = False  # STOP while commands or subagents are still running
    awaits_agents: bool = False  # STOP while subagents are
    takes_context: bool = True  # the client shows the agent what the reply adds
    can_ask: bool = True  # the client can put the guard's question to the person
    batch_follows: bool = False  # TOOL_CALL: a TOOL_BATCH will tell when its model turn is over
    pause: Pause | None = None  # WAITING
    pending_call: ToolCall | None = None  # WAITING for permission, where the client says for what
    call: ToolCall | None = None  # TOOL_CALL
    results: tuple[ToolResult, ...] = ()
    usage: UsageReport | None = None  # from a client that keeps no transcript

    @property
    def calls(self) -> list[ToolCall]:
        """The one that is about to run, or those whose results it brings."""
        return [self.call] if self.call else [result.call for result in self.results]
