"""A command line, taken apart into the simple commands that it would run."""

from enum import StrEnum
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import force_setattr

from metaygn_daemon.model.events import FileEdit

_program_of = attrgetter("program")


class Command(Struct, frozen=True, kw_only=True):
    """One simple command, with quotes, known variables and wrappers (sudo, env, uv run, sh -c...) resolved.

    What cannot be known stays in the words as `$NAME` or `$(program)`, and globs stay as they are.
    """

    program: str  # the last part of argv[0]
    argv: tuple[str, ...]
    cwd: str | None  # None after a cd that cannot be followed
    stdin: str | None = None  # a heredoc, a here-string, or literal text piped in
    stdin_file: str | None = None  # a file of this machine that reaches its standard input as it is
    piped_to: tuple[str, ...] = ()  # the programs after it in its pipeline
    filters: tuple[tuple[str, ...], ...] = ()  # the words of each of those
    piped_into: str | None = None  # the file that the last of those is redirected to
    output_file: str | None = None  # where its standard output is redirected
    errors_to: str | None = None  # where its standard error is redirected: a path, or "&1" for the output
    then: str = ";"  # the operator after its pipeline: ";", "&", "&&" or "||"
    decides_status: bool = True  # if it fails, the whole line exits non-zero
    remote: bool = False  # runs elsewhere: over ssh or in a container
    captured: bool = False  # its output goes into a substitution
    assignments: tuple[str, ...] = ()  # NAME=value, set for it by this command line
    secrets: tuple[str, ...] = ()  # the secret variables that were expanded for its words
    fed_by: tuple[str, ...] = ()  # the programs whose output reaches its standard input
    code: str | None = None  # the Python, JavaScript or the like that it runs, where known
    code_from: tuple[str, ...] = ()  # the programs whose output it runs as code


class Action(StrEnum):
    READ = "read"  # prints the contents
    COPY = "copy"  # reads the contents without printing them
    SEND = "send"  # to another machine
    CREATE = "create"  # leaves an existing file as it is
    WRITE = "write"
    APPEND = "append"
    MODIFY = "modify"
    REVERT = "revert"
    MOVE = "move"  # away from this path
    DELETE = "delete"
    UNTRACK = "untrack"  # deletes what version control can restore
    PERMIT = "permit"  # changes the mode or the owner


class Effect(Struct, frozen=True):
    """What is done to one path, which may be a glob, and starts with `$` if its beginning is unknown."""

    action: Action
    path: str
    recursive: bool = False
    old: str | None = None
    new: str | None = None
    patch: str | None = None
    source: str | None = None  # the file that is copied or moved here
    remote: bool = False
    into: str | None = None  # the file that its contents are packed or redirected into


class Script(Struct, frozen=True, kw_only=True, eq=False):
    commands: tuple[Command, ...] = ()  # in the order they would run
    edits: tuple[FileEdit, ...] = ()  # local files that it would change; a path may be a glob
    reads: tuple[str, ...] = ()  # local files whose contents it would print or send, as absolute paths
    effects: tuple[Effect, ...] = ()  # all that it would do to files, here and elsewhere
    runs: tuple[str, ...] = ()  # local files whose code it would run, and that it does not write first
    unread: str | None = None  # why a part of it could not be analysed
    programs: frozenset[str] = frozenset()  # those of its commands

    def __post_init__(self) -> None:
        force_setattr(self, "programs", frozenset(map(_program_of, self.commands)))
