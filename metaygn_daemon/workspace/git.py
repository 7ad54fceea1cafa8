"""Asking a user's repository, without writing to it, locking it or running any program that it names."""

import os
import subprocess
from collections.abc import Collection, Iterable, Mapping, Sequence

from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.workspace import GitState
from metaygn_daemon.workspace.content_ids import stamp_of

PATIENCE_SECONDS = 60
SUBMODULE_MODE = "160000"
_HARMLESS = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    # A partial clone would otherwise fetch an object that it lacks.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "LC_ALL": "C",
}
_UNFILTERED = ":(attr:!filter !ident !working-tree-encoding)"
_STATES = {"??": GitState.UNTRACKED, "!!": GitState.IGNORED}


class GitError(MetaygnError):
    code = "git_failed"


def run(
    folder: str, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] | None = None
) -> bytes:
    """Git's output. Status 1 is how its queries say "none", and is no failure."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= _HARMLESS | dict(variables or {}) | {"GIT_CEILING_DIRECTORIES": os.path.dirname(folder)}
    command = ["git", "-C", folder, "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}", *arguments]
    try:
        done = subprocess.run(
            command, input=stdin, env=environment, capture_output=True, timeout=PATIENCE_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"git could not be run in {folder}: {error}") from error
    if done.returncode not in (0, 1):
        raise GitError(f"git failed in {folder}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def rev_parse(root: str, *query: str) -> str:
    """One answer at a time, since a path may itself have a line break."""
    return os.fsdecode(run(root, "rev-parse", *query)).removesuffix("\n")


def checkout_of(folder: str) -> str | None:
    """The top of the work tree that a folder is in."""
    while not os.path.lexists(os.path.join(folder, ".git")):
        if folder == "/":
            return None
        folder = os.path.dirname(folder)
    return folder


def list_commit(root: str, commit: str) -> Iterable[tuple[str, str, str]]:
    """The mode, hash and relative path of each of its files."""
    for line in _fields(run(root, "ls-tree", "-r", "-z", "--end-of-options", commit)):
        description, _, path = line.partition("\t")
        mode, _, object_hash = description.split()
        yield mode, object_hash, path


def read_blobs(git_folder: str, hashes: Collection[str]) -> dict[str, bytes]:
    """Those that the repository still has."""
    request = "".join(f"{wanted}\n" for wanted in hashes).encode()
    try:
        output = run(git_folder, "--git-dir=.", "cat-file", "--batch", stdin=request)
    except GitError:
        return {}
    blobs, position = {}, 0
    while position < len(output):
        start = output.index(b"\n", position) + 1
        found, kind, *size = output[position:start].decode().split()
        position = start
        if kind == "blob":
            position += int(size[0]) + 1
            blobs[found] = output[start : position - 1]
    return blobs


def uncommitted(root: str, paths: Sequence[str] = ()) -> dict[str, GitState]:
    """By absolute path. An ignored folder is one entry, and so is a nested repository."""
    options = (
        "--porcelain",
        "-z",
        "--no-renames",
        "-uall",
        "--ignored=matching",
        "--ignore-submodules=dirty",
    )
    output = run(
        root, "--literal-pathspecs", "status", *options, "--", *paths, variables=_without_filters(root)
    )
    states = {}
    for line in _fields(output):
        states[os.path.join(root, line[3:].rstrip("/"))] = _STATES.get(line[:2], GitState.CHANGED)
    return states


def submodules(root: str) -> list[str]:
    """Those that are checked out, as absolute paths."""
    if not os.path.isfile(f"{root}/.gitmodules"):
        return []
    lines = _fields(
        run(root, "config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    )
    paths = [os.path.normpath(os.path.join(root, line.partition("\n")[2])) for line in lines]
    return [path for path in paths if path.startswith(f"{root}/") and os.path.lexists(f"{path}/.git")]


class Repository:
    """A checkout, and the files of the commit that it has checked out. One that git cannot read has none."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.head: str | None = None
        self.hashes: dict[str, str] = {}  # by absolute path
        self.folders: set[str] = set()  # those with a committed file somewhere below
        self.git_folder = ""  # which holds the objects
        self._own_folder = ""  # which holds HEAD. It differs in a linked worktree
        self._seen: object = None

    @property
    def is_worktree(self) -> bool:
        return self._own_folder != self.git_folder

    def refresh(self) -> bool:
        """Whether another commit is checked out.

        Git is asked only if the files that decide it have changed.
        """
        seen = self._look()
        if seen == self._seen:
            return False
        previous = (self.head, self.git_folder)
        try:
            own, common = rev_parse(self.root, "--absolute-git-dir"), rev_parse(self.root, "--git-common-dir")
            self._own_folder, self.git_folder = own, os.path.realpath(os.path.join(self.root, common))
            self._check_out(rev_parse(self.root, "--verify", "--quiet", "HEAD") or None)
        except (GitError, ValueError):
            self._check_out(None)
        self._seen = seen
        return previous != (self.head, self.git_folder)

    def ignored(self, paths: Collection[str]) -> set[str]:
        if not (paths and self.git_folder):
            return set()
        prefix = len(self.root.rstrip("/"))
        request = b"".join(b".%b\0" % os.fsencode(path[prefix:]) for path in paths)
        try:
            output = run(self.root, "check-ignore", "--no-index", "-z", "--stdin", stdin=request)
        except GitError:
            return set()
        return {os.path.join(self.root, name[2:]) for name in _fields(output)}

    def untouched(self) -> dict[str, int]:
        """The committed files that git sees no change in and puts through no filter, with their blobs' sizes.

        Such a file holds its blob's bytes if it has that size. If not, its line endings were converted.
        """
        if self.head is None:
            return {}
        strict = ("-c", "core.trustctime=true", "-c", "core.checkStat=default")
        query = ("diff-index", "--name-only", "-z", "--ignore-submodules", self.head, "--")
        try:
            changed = _fields(run(self.root, *strict, *query, variables=_without_filters(self.root)))
            listed = _fields(run(self.root, "ls-files", "-v", "-z", "--", _UNFILTERED))
            blobs = _fields(run(self.root, "ls-tree", "-r", "-l", "-z", self.head))
        except GitError:
            return {}
        # Any other tag marks a file that git has been told not to look at.
        plain = {line[2:] for line in listed if line.startswith("H")}.difference(changed)
        prefix, sizes = os.path.join(self.root, ""), {}
        for line in blobs:
            description, _, path = line.partition("\t")
            size = description.rpartition(" ")[2]
            if path in plain and size.isdigit():
                sizes[prefix + path] = int(size)
        return sizes

    def _check_out(self, head: str | None) -> None:
        if head == self.head:
            return
        prefix = os.path.join(self.root, "")
        files = list_commit(self.root, head) if head else ()
        self.hashes = {prefix + path: object_hash for _, object_hash, path in files}
        self.head, self.folders = head, set()
        for path in self.hashes:
            folder = path.rpartition("/")[0]
            while len(folder) >= len(prefix) and folder not in self.folders:
                self.folders.add(folder)
                folder = folder.rpartition("/")[0]

    def _look(self) -> object:
        own = self._own_folder or f"{self.root}/.git"
        common = self.git_folder or own
        head = _text_of(f"{own}/HEAD")
        branch = _text_of(f"{common}/{head.removeprefix('ref: ')}")
        lists = (f"{common}/packed-refs", f"{common}/reftable/tables.list", f"{own}/reftable/tables.list")
        return head, branch, _text_of(f"{self.root}/.git"), [_stamp(path) for path in lists]


def _without_filters(root: str) -> dict[str, str]:
    """To compare a file, git would run the filters that the configuration names."""
    filters = _fields(run(root, "config", "-z", "--name-only", "--get-regexp", r"^filter\."))
    blanked = {"GIT_CONFIG_COUNT": str(len(filters))}
    for index, key in enumerate(filters):
        blanked |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": ""}
    return blanked


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _text_of(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read(4096)).strip()
    except OSError:
        return ""


def _stamp(path: str) -> int | None:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None
