import os

from metaygn_daemon.model.settings.snapshots import SnapshotSettings
from metaygn_daemon.workspace import coverage
from metaygn_daemon.workspace.at_risk import at_risk, would_be_at_risk
from tests.workspace.project import Folder


def ask(agent, *paths):
    begun = agent.begin_command()
    absolute = [os.path.normpath(agent.folder.root / path) for path in paths]
    files = at_risk(agent.workspace, agent.id, absolute, agent.last)
    agent.end(begun)
    return {
        os.path.relpath(file.path, agent.folder.root): (file.state, file.author, file.unsaved)
        for file in files
    }


def test_a_clean_tree_has_nothing_to_lose(agent, folder):
    folder.sh("mkdir -p build node_modules/x; touch build/app node_modules/x/y run.log")
    assert ask(agent, ".") == ask(agent, "calc.py", "missing", "build", "build/app") == {}


def test_each_file_has_its_state_and_author(start, agent, folder):
    folder.sh("echo mine >> docs/guide.md; echo x > NOTES.md; echo x > .env; mkdir data; echo x > data/a")
    agent.write("calc.py", "agent")
    agent.write("docs/guide.md", "agent, over the person's")
    start(folder, "s2").write("other.py", "other")
    assert ask(agent, ".") == {
        "calc.py": ("changed", "s1", ""),
        "docs/guide.md": ("changed", None, ""),
        "NOTES.md": ("untracked", None, ""),
        "other.py": ("untracked", "s2", ""),
        ".env": ("ignored", None, ""),
        "data/a": ("ignored", None, ""),
    }
    assert list(ask(agent, "data/a")) == ["data/a"]


def test_work_after_a_commit_is_the_sessions_own(agent, folder):
    folder.put("calc.py", "person")
    agent.run("git commit -qam theirs")
    agent.write("calc.py", "agent")
    assert ask(agent, "calc.py") == {"calc.py": ("changed", "s1", "")}


def test_what_cannot_be_saved_says_why(start, folder):
    folder.sh("head -c 5000 /dev/zero > big; mkdir data; cd data; touch $(seq 2001)")
    expected = {"big": "it is larger than 0.001 MB", "data": coverage.CROWDED}
    assert {path: why for path, (*_, why) in ask(start(folder, max_file_mb=0.001), ".").items()} == expected
    files = would_be_at_risk([str(folder.root)], SnapshotSettings(max_file_mb=0.001))
    assert {os.path.basename(file.path): file.unsaved for file in files} == expected


def test_another_checkouts_work_is_saved_for_undo(agent, tmp_path):
    other = Folder(tmp_path / "other")
    other.put("calc.py", "uncommitted")
    begun = agent.begin_command()
    (file,) = at_risk(agent.workspace, agent.id, [str(other.root)], agent.last)
    assert (file.path, file.unsaved) == (f"{other.root}/calc.py", "")
    other.sh("git reset -q --hard")
    agent.end(begun)
    agent.undo()
    assert other.text("calc.py") == "uncommitted"


def test_work_in_a_submodule_is_found(agent, folder, tmp_path):
    Folder(tmp_path / "library")
    folder.sh("git -c protocol.file.allow=always submodule -q add ../library lib; git commit -qm lib")
    assert ask(agent, ".") == {}
    folder.put("lib/calc.py", "uncommitted")
    assert ask(agent, ".") == {"lib/calc.py": ("changed", None, "")}
