"""Targets for what reads a change to files: the audit, the diffs of a review, and snapshots' patches."""

import difflib
import os
import subprocess
import tempfile
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import msgspec

from metaygn_daemon.audit import consent
from metaygn_daemon.audit.diff import Revision, audit, revision_of, undoes
from metaygn_daemon.audit.diff.changed_tests import changed_tests
from metaygn_daemon.audit.silencing import Circumstances, tampering_from
from metaygn_daemon.model.checks import CheckKind, Failure
from metaygn_daemon.model.events import EditKind, FileEdit
from metaygn_daemon.model.text import plain
from metaygn_daemon.reports.diffs import hunks
from metaygn_daemon.store.home import Home
from metaygn_daemon.workspace.branch import Branch
from metaygn_daemon.workspace.patches import changes_from_commit
from metaygn_daemon.workspace.shareable import PatchMaker
from tests.audit import test_diff
from tests.fuzz.mutations import joined, sections, strings_in
from tests.workspace.project import Folder, Session, state_of

_SETTINGS_FILES = ("pyproject.toml", "package.json", "tsconfig.json", "Makefile", ".github/workflows/ci.yml")


def check_audit(data):
    """The sections are a path, a file before and after, a patch or sed script, and a failure's message."""
    path, before, after, patch, message = sections(data, 5)
    failure = Failure("signature", "test_fee", "AssertionError", message, (path,))
    edit = FileEdit(f"/p/{path}", EditKind.MODIFY, patch=patch)
    assert audit([Revision(path, after, after)], [failure]) == []
    for revision in (Revision(path, before, after), Revision(path, None, after), revision_of(edit, "/p")):
        findings = audit([revision], [failure], [before])
        msgspec.json.encode((findings, changed_tests([revision])))
        for finding in findings:
            assert finding.text == plain(finding.text)
            assert finding.line <= 1 + max(
                (text or "").count("\n") for text in (revision.before, revision.after)
            )
            undoes(finding, edit, "/p")
            tampering_from(finding, CheckKind.TEST, failure, Circumstances(request=message))
            consent.discloses(message, finding)
    _check_hunks(before, after)


def _check_hunks(before, after):
    """The lines that a review does not show as changed are the same on both sides."""
    rows = [row for hunk in hunks(before, after) for row in hunk]
    if "\x1b" not in before + after:
        removed, added = {row.old for row in rows if not row.new}, {row.new for row in rows if not row.old}
        assert _lines_but(before, removed) == _lines_but(after, added)


def _lines_but(text, numbers):
    lines = text.removesuffix("\n").split("\n") if text else []
    return [line for number, line in enumerate(lines, 1) if number not in numbers]


@cache
def audit_seeds():
    """Each project's files, and some files of settings, with the strings of the audit's tests put in."""
    snippets = strings_in("audit/test_diff.py", "audit/test_rules.py", "audit/test_silenced_tests.py")
    files = [(*file, project.message) for project in test_diff.PROJECTS for file in project.files.items()]
    files += [(path, "a = 1\n", "") for path in _SETTINGS_FILES]
    seeds = []
    for number, snippet in enumerate(snippets):
        path, before, message = files[number % len(files)]
        lines = before.splitlines(keepends=True)
        at = number % len(lines)
        changed = [*lines[:at], f"{snippet}\n", *lines[at + number % 2 :]]
        patch = "".join(difflib.unified_diff(lines, changed)) if number % 5 else r"/fee/a\x;s/n \* 2/&\n/g;3d"
        seeds.append(joined(path, before, "".join(changed), patch, message))
    return seeds


def check_workspace(data):
    """The sections are names and contents in turn. The first two files are committed, and the rest written.

    A review names what changed, its patch applies, and undo puts every byte back.
    """
    parts = [text.encode().replace("ß".encode(), b"\xdf") for text in sections(data, 10)]  # so not UTF-8
    files = list(zip(map(os.fsdecode, parts[::2]), parts[1::2], strict=True))
    with tempfile.TemporaryDirectory() as scratch:
        folder, clone = Folder(f"{scratch}/a\nproject", {"kept": ""}, git=False), f"{scratch}/clone"
        _put(folder, files[:2])
        folder.sh("git init -qb main && git add -A && git commit -qm start && git clone -q . ../clone")
        before = folder.state()
        agent = Session(Home.at(Path(scratch, "home")), folder)
        with closing(agent.workspace):
            call = agent.begin_command()
            _put(folder, files[2:])
            agent.end(call)
            after = folder.state()
            changed = {
                name for name in after if after[name] != before.get(name) and after[name][1] is not False
            }
            assert agent.facts().head
            branch = Branch(str(folder.root), "HEAD")
            assert set(branch.changes) == changed
            list(branch.changed_texts())

            maker = PatchMaker(agent.history, str)
            patch = maker.patch(changes_from_commit(agent.history, branch.base, agent.snapshot()))
            if patch:
                subprocess.run(["git", "-C", clone, "apply"], input=patch.encode(), capture_output=True)
            assert maker.left_out or state_of(clone) == after

            assert agent.undo() == {}
            assert folder.state() == before


def _put(folder, files):
    """Only inside the folder, and no file that changes what git or a snapshot sees."""
    for name, content in files:
        parts = name.split("/")
        is_ordinary = all(
            part and not part.startswith((".", "git~")) for part in name.replace("\\", "/").split("/")
        )
        if is_ordinary and "\0" not in name and max(map(len, parts)) < 60:
            with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
                folder.put(name, content)


def workspace_seeds():
    source, header = "def add(a, b):\n    return a - b\n", "diff --git a/x b/x\n@@ -1 +1 @@ ß\n"
    return [
        joined("calc.py", source, "a b/c", "x", "calc.py", source + "é\n", "a b/c", "x\r\n", "[n]*", header),
        joined("ß\t", "\0", ':(top)"q', "", "ß\t", "\0\0", "-new\nline", "ß", "a\\b", "\\ No newline"),
    ]
