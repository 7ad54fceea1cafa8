"""A real repository, and calls that really run in it."""

import itertools
import os
import stat
import subprocess
import time
from pathlib import Path

from metaygn_daemon.model.events import EditKind, FileEdit, Place, ToolCall, ToolKind
from metaygn_daemon.model.settings.snapshots import SnapshotSettings
from metaygn_daemon.workspace import undo
from metaygn_daemon.workspace.recorder import Workspace
from metaygn_daemon.workspace.records import Moment, MomentKind
from metaygn_daemon.workspace.targets import targets_of

COMMITTED = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "docs/guide.md": "# Guide\n",
    ".gitignore": ".env\n*.db\n*.log\nbuild/\ndata/\n.worktrees/\n",
}
_AUTHOR = {
    f"GIT_{role}_{field}": "dev@example.com"
    for role in ("AUTHOR", "COMMITTER")
    for field in ("NAME", "EMAIL")
}


class Folder:
    """What the person does, which no hook reports."""

    def __init__(self, root, files=COMMITTED, git=True):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            self.put(path, text)
        if git:
            self.sh("git init -qb main && git add -A && git commit -qm start")

    def put(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)

    def text(self, path):
        return (self.root / path).read_text()

    def sh(self, command):
        done = subprocess.run(
            ["bash", "-ec", command], cwd=self.root, env=os.environ | _AUTHOR, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace").strip()

    def state(self):
        return state_of(self.root)


def state_of(root, skip=".git"):
    """Every file, link and folder, with its mode and bytes."""
    state = {}
    for path in Path(root).rglob("*"):
        if skip not in path.relative_to(root).parts:
            mode = path.lstat().st_mode
            content = os.readlink(path) if stat.S_ISLNK(mode) else stat.S_ISREG(mode) and path.read_bytes()
            state[str(path.relative_to(root))] = (mode, content)
    return state


class Session:
    """An agent, recorded through the library itself."""

    def __init__(self, home, folder, session_id="s1", **settings):
        self.folder, self.id = folder, session_id
        self.workspace = Workspace(home, str(folder.root), SnapshotSettings(**settings))
        self.place = Place(str(folder.root), str(folder.root), os.environ["HOME"])
        self.numbers, self.cursor = itertools.count(1), 0
        self.prompt()

    @property
    def history(self):
        return self.workspace.history

    def prompt(self):
        self.workspace.mark(self.id, MomentKind.PROMPT, "Go on.")

    def begin(self, call, **options):
        moment = Moment(
            session=self.id, kind=MomentKind.CALL, call=f"c{next(self.numbers)}", started_at=time.time()
        )
        self.last, targets = moment.call, targets_of(call, self.place)
        self.workspace.begin(moment, targets, **options)
        return moment, targets

    def begin_command(self, command="./script", **options):
        return self.begin(ToolCall("Bash", ToolKind.SHELL, command=command), **options)

    def begin_write(self, path):
        return self.begin(
            ToolCall("Write", ToolKind.EDIT, edits=(FileEdit(str(self.folder.root / path), EditKind.WRITE),))
        )

    def end(self, begun):
        moment, targets = begun
        moment.ended_at = time.time()
        self.workspace.end(moment, targets)
        self.workspace.rescue()
        return moment.call

    def run(self, command, shown=None):
        begun = self.begin_command(shown or command)
        self.folder.sh(command)
        return self.end(begun)

    def script(self, command):
        """The hook sees only a script's name."""
        return self.run(command, shown="./script")

    def write(self, path, content):
        begun = self.begin_write(path)
        self.folder.put(path, content)
        return self.end(begun)

    def facts(self):
        facts = self.history.facts(self.id, self.cursor)
        self.cursor = facts.cursor
        return facts

    def news(self):
        return {
            os.path.relpath(change.path, self.folder.root): change.call for change in self.facts().changes
        }

    def snapshot(self):
        self.workspace.catch_up()
        return self.history.latest()[0]

    def plan(self, *paths, **request):
        paths = tuple(str(self.folder.root / path) for path in paths)
        return undo.plan(self.workspace, self.id, undo.Request(paths=paths, **request))

    def undo(self, *paths, **request):
        """The files that were left alone, with why."""
        done = undo.apply(self.workspace, self.plan(*paths, **request))
        return {os.path.relpath(left.path, self.folder.root): left.reason for left in done.left}
