"""What an analysis has found so far, and how much more work it may do."""

from itertools import chain, starmap
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from metaygn_daemon.model.events import EditKind, FileEdit
from metaygn_daemon.shell.scope import NOTHING, ShellState, Stream
from metaygn_daemon.shell.script import Action, Command, Effect, Script

_EDIT_KINDS = {
    Action.CREATE: EditKind.WRITE,
    Action.WRITE: EditKind.WRITE,
    Action.APPEND: EditKind.APPEND,
    Action.MODIFY: EditKind.MODIFY,
    Action.REVERT: EditKind.REVERT,
    Action.MOVE: EditKind.DELETE,
    Action.UNTRACK: EditKind.DELETE,
    Action.DELETE: EditKind.DELETE,
}
_NOT_FILES = ("/dev/null", "/dev/std", "/dev/tty", "/dev/fd/", "/dev/zero", "/dev/urandom", "/dev/random")


# Work is counted, because loops, functions and variables can multiply it. A character costs about one unit,
# and a statement or a file one STEP. The ceiling keeps the answer ahead of a hook's time limit.
STEP = 40
LEAST_ALLOWANCE = 5_000 * STEP
MOST_ALLOWANCE = 50_000 * STEP
DEEPEST_SCRIPT = 4  # of scripts and tasks that run each other


def allowance_for(source: str) -> int:
    return min(LEAST_ALLOWANCE + STEP * len(source), MOST_ALLOWANCE)


class TooIntricateError(Exception):
    """The message says why the command was not read to its end."""


class Findings(Struct):
    """As a context, it keeps what was found before a limit was reached."""

    allowance: int
    given: dict[str, str] = {}  # the text of files that the caller has read
    runs: dict[str, None] = {}
    commands: list[tuple[Command, tuple[list[Command], ...]]] = []
    effects: list[Effect] = []
    files: dict[str, Stream] = {}  # those that the command line itself writes
    unread: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if not isinstance(error, (TooIntricateError, RecursionError)):
            return False
        self.unread = "it nests too deeply" if isinstance(error, RecursionError) else str(error)
        return True

    def spend(self, work: int) -> None:
        self.allowance -= work
        if self.allowance < 0:
            raise TooIntricateError("it expands to too many steps")

    def add(self, effect: Effect, scope: ShellState, origins: tuple[str, ...] = ()) -> None:
        if not effect.path:
            return
        remote = effect.remote or scope.remote
        path = (
            scope.resolve(effect.path)
            if not effect.remote or effect.path[0] in "/~"
            else f"$PWD/{effect.path}"
        )
        self.spend(STEP + len(path) + len(effect.new or "") // 16)
        if path.startswith(_NOT_FILES):
            return
        self._remember(path, effect, origins)
        if scope.mounts is not None:
            if (outside := scope.outside(path)) is None:
                return
            path, remote = outside, False
        source = effect.source
        if source and not source.endswith("/."):
            source = scope.resolve(source)
        elif source:  # a folder's contents, and not the folder
            source = f"{scope.resolve(source)}/."
        into = effect.into and scope.resolve(effect.into)
        self.effects.append(replace(effect, path=path, source=source, remote=remote, into=into))

    def _remember(self, path: str, effect: Effect, origins: tuple[str, ...]) -> None:
        if effect.action in (Action.WRITE, Action.CREATE):
            self.files[path] = Stream(effect.new, True, origins)
        elif effect.action is Action.APPEND and effect.new is not None:
            text = (self.files.get(path, Stream()).text or "") + effect.new
            self.spend(len(text) // 64)
            self.files[path] = Stream(text, True, origins)

    def divert_reads(self, first: int, action: Action) -> None:
        """What was read, from the effect at `first` on, is not printed after all: it is kept or sent."""
        self.spend(len(self.effects) - first)
        for index, effect in enumerate(self.effects[first:], first):
            if effect.action is Action.READ:
                self.effects[index] = replace(effect, action=action)

    def redirect_reads(self, first: int, path: str) -> None:
        """What was read, from the effect at `first` on, ends up in this file."""
        self.spend(len(self.effects) - first)
        for index, effect in enumerate(self.effects[first:], first):
            if effect.action is Action.READ:
                self.effects[index] = replace(effect, into=path)

    def written(self, path: str, scope: ShellState) -> Stream:
        path = scope.resolve(path)
        if path in self.files:
            return self.files[path]
        is_local = path.startswith("/") and not scope.remote
        return Stream(file=path) if is_local else NOTHING

    def code_in(self, stream: Stream, scope: ShellState) -> Stream:
        """What is about to be run, with its text if it is a file that the caller has read."""
        path = stream.file
        if path is None or len(scope.scripts) >= DEEPEST_SCRIPT:
            return stream
        self.runs[path] = None
        return replace(stream, text=self.given.get(path) or None)

    def script(self) -> Script:
        edits, reads = [], []
        for effect in self.effects:
            if effect.remote or not effect.path.startswith("/"):
                continue
            if kind := _EDIT_KINDS.get(effect.action):
                edits.append(FileEdit(effect.path, kind, effect.old, effect.new, effect.patch))
            elif effect.action in (Action.READ, Action.SEND):
                reads.append(effect.path)
        return Script(
            commands=tuple(starmap(_with_later_programs, self.commands)),
            edits=tuple(edits),
            reads=tuple(reads),
            effects=tuple(self.effects),
            runs=tuple(self.runs),
            unread=self.unread,
        )


def _with_later_programs(command: Command, later: tuple[list[Command], ...]) -> Command:
    followers = list(chain(*later))
    if not followers:
        return command
    return replace(
        command,
        piped_to=tuple(each.program for each in followers),
        filters=tuple(each.argv for each in followers),
        piped_into=followers[-1].output_file,
    )
