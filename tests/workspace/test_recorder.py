import os
import time

import pytest

from metaygn_daemon.store.home import Home
from metaygn_daemon.workspace import authorship, coverage, recorder, retention, scan, undo
from metaygn_daemon.workspace.at_risk import at_risk
from metaygn_daemon.workspace.content_ids import is_file
from tests.workspace.project import Folder, Session, state_of

PRUNE = "git reflog expire --expire=now --all; git gc -q --prune=now"


def names(agent, ignored=False):
    files = list(agent.history.files(agent.snapshot()))
    if ignored:
        files = [path for path, entry in agent.history.entries() if is_file(entry.content)]
    return {os.path.relpath(path, agent.folder.root) for path in files}


def copies(agent):
    return agent.history.connection.execute("SELECT count(*) FROM blobs").fetchone()[0]


def test_a_snapshot_is_named_by_its_content(start, agent, folder, tmp_path):
    first, text = agent.snapshot(), folder.text("calc.py")
    agent.write("calc.py", "other")
    assert agent.snapshot() != first
    agent.write("calc.py", text)
    agent.script("echo rows > app.db; mkdir empty")
    assert agent.snapshot() == first == start(Folder(tmp_path / "twin")).snapshot()
    agent.script("chmod +x calc.py")
    assert agent.snapshot() != first


def test_each_change_is_told_once_as_a_calls_or_as_somebody_elses(agent, folder):
    folder.put("NOTES.md", "the person's")
    call = agent.script("echo 1 >> calc.py; rm docs/guide.md; echo 1 > .env")
    facts = agent.facts()
    told = {
        os.path.basename(c.path): (c.call, c.before is None, c.after is None, c.ignored)
        for c in facts.changes
    }
    assert told == {
        "NOTES.md": (None, True, False, False),
        "calc.py": (call, False, False, False),
        "guide.md": (call, False, True, False),
        ".env": (call, True, False, True),
    }
    assert (facts.head, facts.gap) == (folder.sh("git rev-parse HEAD"), "")
    assert agent.news() == {}


def test_what_is_covered(start, folder):
    folder.sh(
        "mkdir -p node_modules/x build out env __pycache__ data vendor/venv; "
        "touch node_modules/x/a build/a out/a env/pyvenv.cfg __pycache__/a.pyc data/a .env vendor/venv/a; "
        "git add vendor; git commit -qm vendor; mkfifo pipe"
    )
    agent = start(folder)
    code = {".gitignore", "calc.py", "docs/guide.md", "out/a", "vendor/venv/a"}
    assert names(agent) == code
    assert names(agent, ignored=True) == code | {".env", "data/a"}
    agent.script("touch node_modules/x/b run.log __pycache__/b.pyc; rm -r build")
    assert agent.news() == {}


def test_committed_files_are_borrowed_until_they_leave_the_tree(agent):
    assert copies(agent) == 0
    agent.script("rm calc.py")
    assert copies(agent) == 1


@pytest.mark.parametrize(
    "commands",
    [
        ["echo new > only.txt; git commit -qa --amend -m other", PRUNE],
        ["git checkout -q main; git branch -qD work", PRUNE],
        [
            f"git rm -q --cached only.txt; git commit -q --amend --allow-empty -m other; {PRUNE}",
            "rm only.txt",
        ],
        ["rm -rf .git", "rm only.txt"],
    ],
)
def test_git_gc_takes_nothing_that_undo_needs(start, folder, commands):
    folder.sh("git checkout -qb work; echo precious > only.txt; git add -A; git commit -qm work")
    blob, agent = folder.sh("git rev-parse HEAD:only.txt"), start(folder)
    for command in commands:
        agent.script(command)
    folder.sh(f"! git cat-file -e {blob}")
    assert agent.undo() == {}
    assert folder.text("only.txt") == "precious\n"


def test_content_that_git_lost_while_nobody_watched_is_reported(start, folder):
    folder.sh("echo precious > only.txt; git add -A; git commit -qm work")
    agent = start(folder)
    agent.script(f"git reset -q --hard HEAD~; {PRUNE}")
    assert agent.undo() == {"only.txt": undo.GONE}


def test_a_large_first_snapshot_reads_only_what_git_cannot_vouch_for(start, tmp_path, monkeypatch):
    plain = {name: f"{name}\n" for name in ("clean", "changed", "staged", "hidden", "a.crlf", "a.up")}
    folder = Folder(tmp_path / "large", plain | {".gitattributes": "*.crlf eol=crlf\n*.up filter=up\n"})
    folder.sh(
        "git config filter.up.smudge 'tr a-z A-Z'; git config filter.up.clean 'tr A-Z a-z'; "
        "rm a.*; git checkout -q .; touch -d yesterday * .gitattributes; git status; "
        "git update-index --assume-unchanged hidden; sed -i s/e/E/ changed staged hidden; git add staged"
    )
    read, read_file = [], scan.read_file
    monkeypatch.setattr(scan, "MOST_FILES_READ_UNASKED", 0)
    monkeypatch.setattr(scan, "read_file", lambda path, status: read.append(path) or read_file(path, status))
    agent, before = start(folder), folder.state()
    assert {os.path.basename(path) for path in read} == plain.keys() - {"clean"}
    agent.script("rm *")
    assert agent.undo() == {}
    assert folder.state() == before


@pytest.mark.parametrize("read_unasked", [0, 1000])
def test_the_files_own_bytes_are_kept_and_nothing_of_the_repositorys_runs(
    start, folder, tmp_path, monkeypatch, read_unasked
):
    monkeypatch.setattr(scan, "MOST_FILES_READ_UNASKED", read_unasked)

    folder.sh(
        "printf '*.md eol=crlf\n*.bin filter=up\n' > .gitattributes; echo secret > a.bin; "
        "git config filter.up.clean 'tr a-z A-Z'; git config filter.up.smudge 'tr A-Z a-z'; "
        "git add -A; git commit -qm filters; rm docs/guide.md; git checkout -q docs"
    )
    trap = f"touch {tmp_path}/ran"
    for key in ("filter.up.clean", "filter.up.smudge", "filter.up.process", "core.fsmonitor"):
        folder.sh(f"git config {key} '{trap}'")
    folder.put(".git/hooks/post-index-change", f"#!/bin/sh\n{trap}\n")
    folder.sh("git config filter.up.required true; chmod +x .git/hooks/*; touch -d yesterday a.bin")
    before, git_before = folder.state(), state_of(folder.root / ".git")
    times = {path: path.lstat().st_ctime_ns for path in (folder.root / ".git").glob("**")}
    agent = start(folder)
    assert [file.path for file in at_risk(agent.workspace, agent.id, [str(folder.root)])] == [
        f"{folder.root}/a.bin"
    ]
    agent.script("rm a.bin docs/guide.md calc.py")
    assert agent.undo() == {}
    assert folder.state() == before
    assert before["docs/guide.md"][1] == b"# Guide\r\n"
    assert not (tmp_path / "ran").exists()
    assert state_of(folder.root / ".git") == git_before
    assert {path: path.lstat().st_ctime_ns for path in times} == times


def test_two_sessions_do_not_claim_each_others_named_edits(start, agent, folder):
    other = start(folder, "s2")
    command, edit = agent.begin_command(), other.begin_write("docs/guide.md")
    folder.sh("echo script > calc.py; echo edit > docs/guide.md")
    first, second = agent.end(command), other.end(edit)
    assert agent.news() == {"calc.py": first, "docs/guide.md": None}
    assert other.news() == {"calc.py": None, "docs/guide.md": second}
    assert agent.undo() == {}
    assert (folder.text("calc.py")[:3], folder.text("docs/guide.md")) == ("def", "edit\n")


def test_overlapping_calls_of_one_session_keep_their_own_files(agent, folder):
    calls = {
        "a.py": agent.begin_write("a.py"),
        "b.py": agent.begin_write("b.py"),
        "c.py": agent.begin_command(),
    }
    folder.sh("touch a.py b.py c.py")
    ids = {name: agent.end(begun) for name, begun in reversed(calls.items())}
    assert agent.news() == ids


def test_when_two_sessions_run_scripts_at_once_undo_only_restores(start, agent, folder):
    other = start(folder, "s2")
    mine, theirs = agent.begin_command(), other.begin_command()
    folder.sh("echo whose > calc.py; rm docs/guide.md")
    agent.end(mine)
    other.end(theirs)
    assert agent.undo() == {"calc.py": undo.CONTESTED}
    assert folder.text("docs/guide.md") == "# Guide\n"


def test_a_session_in_a_worktree_inside_the_project_keeps_its_work(start, folder):
    folder.sh("git worktree add -q .worktrees/try")
    agent, other = start(folder), start(Folder(folder.root / ".worktrees/try", {}, git=False), "s2")
    begun = agent.begin_command()
    other.write("calc.py", "the other's")
    agent.end(begun)
    assert agent.news() == {}
    assert not agent.plan().steps


def test_a_change_made_after_the_result_is_not_the_calls(agent, folder):
    moment, targets = agent.begin_command()
    folder.put("made.py", "by the call")
    moment.ended_at = time.time()
    time.sleep(0.03)  # the clock that stamps files must move on
    folder.put("later.py", "by the person")
    agent.workspace.end(moment, targets)
    assert agent.news() == {"made.py": moment.call, "later.py": None}


def test_a_call_that_never_reports_stops_claiming(agent, folder, monkeypatch):
    agent.begin_command()
    agent.prompt()
    agent.begin_command()
    agent.workspace.suspend(agent.id, agent.last)
    monkeypatch.setattr(authorship, "LONGEST_EDIT_SECONDS", -1)
    agent.begin_write("calc.py")
    folder.put("calc.py", "person")
    agent.snapshot()
    assert agent.news() == {"calc.py": None}


def test_a_late_snapshot_says_so(agent, folder):
    begun = agent.begin_command(deadline=0)
    folder.sh("rm calc.py")
    agent.end(begun)
    assert agent.plan().gaps == (recorder.LATE,)


@pytest.mark.parametrize("why", ["home", "many"])
def test_a_folder_that_is_too_wide_has_only_named_files_recorded(start, tmp_path, user_home, why):
    folder = Folder(
        user_home if why == "home" else tmp_path / "wide", {f"{n}.txt": str(n) for n in range(9)}, git=False
    )
    agent = start(folder, max_files=5 if why == "many" else 100)
    assert copies(agent) == 0
    agent.run("rm 1.txt")
    agent.script("rm 2.txt")
    agent.write("3.txt", "new")
    assert "that a call names" in agent.facts().gap
    assert agent.plan().gaps
    agent.undo()
    assert [folder.text(name) for name in ("1.txt", "3.txt")] == ["1", "3"]
    assert not (folder.root / "2.txt").exists()


def test_the_data_folder_is_never_recorded(user_home):

    folder = Folder(user_home / "project")
    agent = Session(Home.at(folder.root / "state"), folder)
    agent.run("touch state/token")
    assert names(agent, ignored=True) == {".gitignore", "calc.py", "docs/guide.md"}
    agent.workspace.close()


def test_past_the_cap_the_smallest_files_and_the_named_ones_are_saved(start, folder):
    for name, size in {"small": 100, "medium": 700, "large": 900}.items():
        folder.put(name, os.urandom(size))
    agent = start(folder, max_snapshot_mb=0.001)
    assert agent.facts().unsaved == 1
    assert agent.workspace.tree.get(f"{folder.root}/large").unsaved == coverage.SNAPSHOT_FULL
    before = folder.state()
    agent.run("rm small medium large")
    assert agent.undo() == {}
    assert folder.state() == before


def test_the_store_stays_under_its_cap(home, start, folder):
    agent = start(folder, max_store_mb=2)
    for _ in range(12):
        agent.write("noise.bin", os.urandom(400_000))
    assert retention.size(home) < 3_000_000  # SQLite's log holds the latest pages a second time
    assert coverage.STORE_FULL in agent.undo()["noise.bin"]


def test_a_passing_lack_of_room_changes_no_file_and_leaves_none_unsaved(agent, folder, monkeypatch):
    monkeypatch.setattr(scan, "TICK_NANOSECONDS", 3600 * 10**9)
    agent.write("saved.txt", "saved")
    agent.facts()
    with monkeypatch.context() as full:
        full.setattr(retention, "room", lambda *_: 0)
        agent.write("late.txt", "late")
        agent.workspace.catch_up()
        facts = agent.facts()
    assert ([os.path.basename(change.path) for change in facts.changes], facts.unsaved) == (["late.txt"], 1)
    agent.workspace.catch_up()
    facts = agent.facts()
    assert (facts.changes, facts.unsaved) == ((), 0)


def test_a_damaged_store_is_begun_afresh(agent, folder):
    agent.workspace.close()
    (agent.workspace.store / "history.db").write_bytes(b"damaged" * 1000)
    with pytest.raises(recorder.StoreError):
        agent.prompt()
    agent.prompt()
    agent.script("rm calc.py")
    assert agent.undo() == {}
    assert (folder.root / "calc.py").exists()


def test_what_a_call_names_outside_the_project_is_bounded(agent, tmp_path, user_home, monkeypatch):
    monkeypatch.setattr(coverage, "MOST_FILES_IN_FOLDER", 5)
    Folder(tmp_path / "out", {f"{a}/{b}": f"{a}{b}" for a in range(4) for b in range(3)}, git=False)
    Folder(user_home / "papers", {"thesis": "text"}, git=False)
    agent.run("true", shown="rm -rf ~/* ../out/*")  # it is only read
    assert copies(agent) == 3
