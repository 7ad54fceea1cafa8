"""Find git commands that take uncommitted work out of a checkout.

Each finding names what would be lost, so that a live session can look. It also says whether to ask where
nobody can look, as in replay.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.guard.context import RuleMatch
from metaygn_daemon.guard.places import Places
from metaygn_daemon.model.events import ToolCall
from metaygn_daemon.model.stakes import Loss, LossKind
from metaygn_daemon.model.workspace import GitState
from metaygn_daemon.shell import Command
from metaygn_daemon.shell.archives import unpacks_into
from metaygn_daemon.shell.git import GitCall, is_path
from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.paths import is_within, name_of, resolve

MOST_PATHS = 500

_CHANGED = frozenset({GitState.CHANGED})
_UNTRACKED = frozenset({GitState.UNTRACKED})
_IGNORED = frozenset({GitState.IGNORED})
_CLONE_VALUED = "-b --branch --depth -o --origin -c --config --reference --filter -j --jobs"
_WORKTREE_VALUED = "-b -B --reason"


def discard_findings(call: ToolCall, commands: Sequence[Command], places: Places) -> Iterator[RuleMatch]:
    if call.discards_worktree:
        yield from _worktree_removal(call.name, places.context.place.cwd, places)
    line = _CommandLine(places)
    for command, following in zip_longest(commands, commands[1:]):
        if command.program == "git":
            yield from line.read(_Step(command, following, places))


def _worktree_removal(subject: str, folder: str, places: Places) -> Iterator[RuleMatch]:
    """A worktree goes with its ignored files, which git does not count as work."""
    if places.is_temporary(folder):
        return
    if not folder.startswith("/"):
        yield RuleMatch("git.worktree-remove", subject)
        return
    is_subagents = ".claude/worktrees/agent-" in folder
    work = Loss(LossKind.DISCARD, (), _CHANGED | _UNTRACKED, folder)
    yield RuleMatch("git.worktree-remove", subject, work, presumed=not is_subagents)
    yield RuleMatch("fs.unsaved", folder, Loss(LossKind.DELETE, (), _IGNORED, folder), presumed=False)


class _Step:
    """One git command, with its paths resolved."""

    def __init__(self, command: Command, following: Command | None, places: Places) -> None:
        self.git = GitCall(command.argv[1:])
        self.subject = " ".join(command.argv)
        self._command, self._following, self._places = command, following, places
        self.folder = self.path(".")

    def written_back(self) -> list[str]:
        """The paths that it puts back with another command's help, as in `git diff | git apply -R`."""
        command, following, git = self._command, self._following, self.git
        if (
            git.verb in ("checkout", "restore")
            and git.options.has("-p", "--patch")
            and "yes" in command.fed_by
        ):
            return [] if git.options.has("-S", "--staged") else git.options.after_dashes or ["."]
        if git.verb == "show" and command.output_file:
            paths = [name.partition(":")[2] for name in git.options.operands if ":" in name]
            return [path for path in paths if path and self.path(path) == command.output_file]
        readers = command.filters
        if command.captured and following and any(word.startswith("/dev/fd/") for word in following.argv):
            readers = (following.argv,)
        if git.verb == "archive" and any(self._unpacks_here(argv) for argv in readers):
            return git.options.operands[1:] or ["."]
        if git.verb != "diff" or any(name_of(argv[0]) == "tee" for argv in readers):
            return []
        if not any(_applies_patch(argv, in_reverse=not git.options.has("-R")) for argv in readers):
            return []
        return _uncommitted_paths(git.options)

    def _unpacks_here(self, argv: Sequence[str]) -> bool:
        folder = unpacks_into(name_of(argv[0]), list(argv[1:]))
        return folder is not None and resolve(folder, self._command.cwd, self._places.home) == self.folder

    def path(self, written: str) -> str:
        return resolve(self.git.path(written), self._command.cwd, self._places.home)

    def loss(self, kind: LossKind, states: frozenset[GitState], pathspecs: Sequence[str]) -> Loss | None:
        """None if the command does not tell which files of this machine it means."""
        paths = tuple(map(self.path, pathspecs))
        if self._command.remote or not self.folder.startswith("/") or self._names_another_tree():
            return None
        if len(paths) > MOST_PATHS or any(spec.startswith(":") or "$" in spec for spec in pathspecs):
            paths = ()  # any file may be meant
        return Loss(kind, paths, states, self.folder)

    def _names_another_tree(self) -> bool:
        words = (*self._command.argv, *self._command.assignments)
        return any(
            word.startswith(("--git-dir", "--work-tree", "GIT_DIR=", "GIT_WORK_TREE=")) for word in words
        )

    def are_expendable(self, pathspecs: Sequence[str]) -> bool:
        """Guess whether each path is generated, or holds only the agent's own changes."""
        return bool(pathspecs) and all(self._is_expendable(self.path(spec)) for spec in pathspecs)

    def _is_expendable(self, path: str) -> bool:
        if path in self._places.context.own_files:
            return True
        return name_of(path) in WORDS.lock_files or self._places.is_generated(path)


class _CommandLine:
    """Follows a line's git commands, since an earlier one changes what a later one would find."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._stashed: dict[str, frozenset[GitState]] = {}  # what is put away, by folder
        self._fresh: list[str] = []  # checkouts that this line makes
        self._unstashed = False  # work has come back that is not on the disk yet

    def read(self, step: _Step) -> Iterator[RuleMatch]:
        if step.git.verb in ("clone", "worktree"):
            yield from self._checkout_made_or_removed(step)
        elif self._places.is_temporary(step.folder) or self._is_fresh(step.folder):
            return
        elif step.git.verb == "stash":
            yield from self._stash(step)
        elif step.git.verb == "clean":
            yield from _clean(step, self._stashed.get(step.folder, frozenset()))
        elif step.folder not in self._stashed:
            for match in _discard(step):
                yield match._replace(loss=None) if self._unstashed else match

    def _is_fresh(self, folder: str) -> bool:
        return any(is_within(folder, made) for made in self._fresh)

    def _checkout_made_or_removed(self, step: _Step) -> Iterator[RuleMatch]:
        is_clone = step.git.verb == "clone"
        options = Options(step.git.arguments, _CLONE_VALUED if is_clone else _WORKTREE_VALUED)
        match step.git.verb, options.operands:
            case ("clone", [_, path]) | ("worktree", ["add", path, *_]):
                self._note_fresh(step.path(path))
            case "clone", [url]:
                self._note_fresh(step.path(name_of(url).removesuffix(".git")))
            case "worktree", ["remove", path, *_] if options.has("-f", "--force"):
                folder = step.path(path)
                if self._is_fresh(folder) or self._places.is_temporary(step.folder):
                    return
                if step.loss(LossKind.DISCARD, _CHANGED, ()) is None:
                    yield RuleMatch("git.worktree-remove", step.subject)
                else:
                    yield from _worktree_removal(step.subject, folder, self._places)

    def _note_fresh(self, folder: str) -> None:
        if not is_within(self._places.context.place.cwd, folder):  # git would refuse to make that one
            self._fresh.append(folder)

    def _stash(self, step: _Step) -> Iterator[RuleMatch]:
        options = step.git.options
        pathspecs = _stashed_paths(options)
        self._stashed.pop(step.folder, None)
        if pathspecs is None:
            self._unstashed |= options.operands[0] in ("pop", "apply", "branch")
            return
        states = _CHANGED
        if options.has("-u", "--include-untracked", "-a", "--all"):
            states |= _UNTRACKED
        if options.has("-a", "--all"):
            states |= _IGNORED
        if not pathspecs and not options.has("-k", "--keep-index", "-p", "--patch", "-S", "--staged"):
            self._stashed[step.folder] = states
        loss = step.loss(LossKind.STASH, states, pathspecs)
        yield RuleMatch("git.stash-others", step.subject, loss, presumed=False)


def _stashed_paths(options: Options) -> list[str] | None:
    """None if the command makes no stash, and no paths if it stashes the whole checkout."""
    if options.has("--pathspec-from-file"):
        return ["."]
    if options.after_dashes is not None:
        return options.after_dashes
    match options.operands:
        case [] | ["save", *_]:
            return []
        case ["push", *paths]:
            return paths
    return None


def _clean(step: _Step, stashed: frozenset[GitState]) -> Iterator[RuleMatch]:
    options = step.git.options
    if options.has("-n", "-i", "--interactive"):
        return
    states = _UNTRACKED
    if options.has("-X"):
        states = _IGNORED
    elif options.has("-x"):
        states = _UNTRACKED | _IGNORED
    if states <= stashed:
        return
    removes_repositories = len(options.values("-f", "--force")) > 1
    loss = None if removes_repositories else step.loss(LossKind.DISCARD, states, options.operands or ["."])
    yield RuleMatch("git.clean", step.subject, loss, presumed=not step.are_expendable(options.operands))


def _discard(step: _Step) -> Iterator[RuleMatch]:
    git, options = step.git, step.git.options
    is_forced = options.has("-f", "--force")
    paths = git.reverted_paths() or step.written_back()
    if paths and options.has("--ours", "--theirs") and "." not in paths:
        return  # it settles a conflict
    if paths:
        presumed = not step.are_expendable(paths)
    elif _discards_everything(git):
        presumed = True
    elif git.verb == "rm" and is_forced and not options.has("--cached", "-n"):
        paths = git.pathspecs()
        presumed = "." in paths or "*" in paths or options.has("--pathspec-from-file")
    elif git.verb == "checkout" and _may_be_path(options):
        paths, presumed = options.operands, False
    elif git.verb == "submodule" and is_forced and options.operands[:1] in (["deinit"], ["update"]):
        yield RuleMatch("git.discard", step.subject)
        return
    else:
        return
    kind = LossKind.OVERWRITE if git.verb == "show" else LossKind.DISCARD  # there, the shell does the writing
    yield RuleMatch("git.discard", step.subject, step.loss(kind, _CHANGED, paths), presumed)


def _applies_patch(argv: Sequence[str], *, in_reverse: bool) -> bool:
    if name_of(argv[0]) == "patch":
        options = Options(argv[1:], "-p -i -d")
    elif name_of(argv[0]) == "git" and (git := GitCall(argv[1:])).verb == "apply":
        options = git.options
    else:
        return False
    spares_files = options.has("--cached", "--check", "--stat", "--numstat", "--dry-run")
    return not spares_files and options.has("-R", "--reverse") == in_reverse


def _uncommitted_paths(diff: Options) -> list[str]:
    """No paths if the diff is between two commits, since what it shows is then safe in them."""
    paths = diff.after_dashes
    revisions = diff.operands[: len(diff.operands) - len(paths or ())]
    if any(".." in word and "../" not in word for word in revisions):
        return []
    if paths is None:
        paths = [word for word in revisions if is_path(word)]
        revisions = [word for word in revisions if not is_path(word)]
    return [] if len(revisions) > 1 else paths or ["."]


def _discards_everything(git: GitCall) -> bool:
    match git.verb:
        case "reset":
            return git.options.has("--hard")
        case "checkout" | "switch" | "checkout-index":
            return git.options.has("-f", "--force", "--discard-changes")
        case "read-tree":
            return git.options.has("--reset") and git.options.has("-u")
    return False


def _may_be_path(options: Options) -> bool:
    """`git checkout docs` looks like a change of branch, but only the disk can tell."""
    if options.given or options.after_dashes is not None or len(options.operands) != 1:
        return False
    return "$" not in options.operands[0]
