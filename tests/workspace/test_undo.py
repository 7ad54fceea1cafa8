import os
import random
import shutil

import pytest

from metaygn_daemon.model.errors import NotFoundError
from metaygn_daemon.workspace import undo
from tests.workspace.project import Folder, state_of

OWN_WORK = r"""
echo '# mine' >> calc.py; echo notes > NOTES.md; echo KEY=1 > .env; chmod 600 .env; echo rows > app.db
mkdir -p research/empty data; head -c 100000 /dev/urandom > research/run.bin
chmod 750 research/run.bin research
ln -s run.bin research/latest; ln -s nowhere broken; echo 1 > data/set.csv; touch empty
echo odd > $'caf\xe9 "*"\n:(x)'; echo odd > ':(top)[a]'
git init -q lib; echo one > lib/a.py; git -C lib add -A; git -C lib commit -qm one; echo two > lib/b.py
git worktree add -q .worktrees/try; echo tried >> .worktrees/try/calc.py
"""
ACCIDENTS = [
    "rm NOTES.md",
    "rm -rf research",
    "rm *.md",
    "cp calc.py .env",
    "git show HEAD:calc.py > calc.py",
    "git reset -q --hard",
    "git clean -ffdxq",
    "git stash -qu",
    "rm -rf lib",
    "git worktree remove --force .worktrees/try",
    "mv research docs/ && mv NOTES.md calc.py",
    "chmod -R go-rwx docs research",
    "rm -r docs && echo file > docs",
    "rm calc.py && mkdir -p calc.py/inner && touch calc.py/inner/x",
    "rm -r docs && ln -s research docs",
    "ln -sf NOTES.md calc.py",
    "echo through > research/latest",
    "find . -name '*.py' -delete",
    "rm -rf .git calc.py",
    "touch -r calc.py empty && tr a-z A-Z < NOTES.md 1<> calc.py && touch -r empty calc.py",
]


@pytest.mark.parametrize("how", ["run", "script"])
@pytest.mark.parametrize("accident", ACCIDENTS)
def test_an_accident_is_undone_and_redone_exactly(agent, folder, accident, how):
    folder.sh(OWN_WORK)
    before = folder.state()
    call = getattr(agent, how)(accident)
    after = folder.state()
    assert after != before
    assert agent.undo(call=call) == {}
    assert folder.state() == before
    assert agent.undo(redo=True) == {}
    assert folder.state() == after


def random_operation(rng, root):
    names = ["a", "b.py", "data", ".env", "docs", "calc.py", "é x"]
    path = root.joinpath(*rng.choices(names, k=rng.randint(1, 3)))
    existing = [root / name for name in sorted(state_of(root))]
    victim = rng.choice(existing) if existing else path
    if os.path.realpath(path.parent) != str(path.parent) or path.is_symlink():
        return
    operations = [
        lambda: (
            path.parent.mkdir(parents=True, exist_ok=True),
            path.write_bytes(rng.randbytes(rng.randint(0, 9))),
        ),
        lambda: path.mkdir(parents=True),
        lambda: path.symlink_to(rng.choice(names)),
        lambda: victim.is_symlink() or victim.write_bytes(rng.randbytes(victim.stat().st_size)),
        lambda: victim.is_symlink() or victim.chmod(rng.choice([0o700, 0o755, 0o770])),
        lambda: victim.rename(path),
        lambda: shutil.rmtree(victim) if victim.is_dir() and not victim.is_symlink() else victim.unlink(),
    ]
    try:  # noqa: SIM105
        rng.choices(operations, weights=[4, 1, 1, 2, 1, 2, 1])[0]()
    except OSError:
        pass  # such as a file where a folder was needed


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 12))))
def test_random_operations_are_each_undone_exactly(start, tmp_path, seed):
    rng, folder = random.Random(seed), Folder(tmp_path / "project", git=seed % 3 > 0)
    agent, calls = start(folder), []
    for _ in range(20):
        before, begun = folder.state(), agent.begin_command()
        for _ in range(rng.randint(1, 4)):
            random_operation(rng, folder.root)
        calls.append((agent.end(begun), before))
        if seed % 3 and rng.random() < 0.2:
            folder.sh("git add -A; git commit -q --amend --allow-empty -m again")
        if rng.random() < 0.1:
            agent.workspace.close()
    last = folder.state()
    assert agent.undo(to="start") == {}
    assert folder.state() == calls[0][1]
    assert agent.undo(redo=True) == {}
    assert folder.state() == last
    for call, before in reversed(calls):
        assert agent.undo(call=call) == {}
        assert folder.state() == before


def test_a_turn_the_last_green_state_and_the_start(agent, folder):
    agent.write("calc.py", "first")
    agent.workspace.mark_green(agent.id, agent.run("true", shown="pytest"))
    agent.write("calc.py", "second")
    agent.prompt()
    agent.write("calc.py", "third")
    for point, text in [("prompt", "second"), ("green", "first"), ("start", "def add")]:
        assert agent.undo(to=point) == {}
        assert folder.text("calc.py").startswith(text)
    for text in ["first", "second", "third"]:
        assert agent.undo(redo=True) == {}
        assert folder.text("calc.py") == text
    with pytest.raises(NotFoundError):
        agent.plan(redo=True)


def test_only_the_paths_asked_for_go_back(agent, folder):
    agent.script("echo new > calc.py; echo new > docs/guide.md; echo new > docs.md")
    agent.undo("docs")
    assert [folder.text(path) for path in ("calc.py", "docs/guide.md", "docs.md")] == [
        "new\n",
        "# Guide\n",
        "new\n",
    ]


@pytest.mark.parametrize("edited_again", [False, True])
def test_the_persons_later_work_is_left_alone_unless_forced(agent, folder, edited_again):
    agent.write("calc.py", "agent")
    agent.write("new.py", "agent")
    folder.put("calc.py", "person")
    folder.put("own.py", "person")
    if edited_again:
        agent.write("calc.py", "person and agent")
    assert agent.undo() == {"calc.py": undo.BY_SOMEONE_ELSE}
    assert not (folder.root / "new.py").exists()
    assert agent.undo(force=True) == {}
    assert (folder.text("calc.py")[:3], folder.text("own.py")) == ("def", "person")
    agent.undo(redo=True)
    assert folder.text("calc.py").startswith("person")


def test_a_forced_path_goes_back_whoever_changed_it(agent, folder):
    folder.sh("rm calc.py")
    assert not agent.plan("calc.py").steps
    agent.undo("calc.py", force=True)
    assert folder.text("calc.py").startswith("def")


def test_a_call_is_not_undone_over_a_later_one(agent):
    first = agent.write("calc.py", "one")
    agent.write("calc.py", "two")
    assert agent.undo(call=first) == {"calc.py": undo.BY_A_LATER_CALL}


def test_a_change_between_the_preview_and_the_answer_is_kept(agent, folder):
    agent.script("echo agent > calc.py; echo agent > new.py; rm docs/guide.md")
    plan = agent.plan()
    for path in ("calc.py", "new.py", "docs/guide.md"):
        folder.put(path, "person")
    before = folder.state()
    assert len(undo.apply(agent.workspace, plan).left) == 3
    assert folder.state() == before


def test_nothing_is_written_through_a_link_that_took_a_folders_place(agent, folder, tmp_path):
    agent.script("rm docs/guide.md")
    (tmp_path / "elsewhere").mkdir()
    folder.sh("rmdir docs; ln -s ../elsewhere docs")
    assert agent.undo(force=True) == {"docs/guide.md": undo.BY_SOMEONE_ELSE}
    assert not state_of(tmp_path / "elsewhere")


def test_what_was_not_saved_is_reported_and_never_destroyed(start, folder):
    folder.put("film.mov", bytes(5000))
    agent = start(folder, max_file_mb=0.001)
    agent.script("mv film.mov moved.mov")
    left = agent.undo(force=True)
    assert "not saved, as it is larger than 0.001 MB" in left["film.mov"]
    assert "could not be saved" in left["moved.mov"]
    assert (folder.root / "moved.mov").exists()


def test_it_says_when_head_has_moved(agent, folder):
    agent.write("calc.py", "fixed")
    assert not agent.plan().notes
    agent.run("git commit -qam fix")
    head = folder.sh("git rev-parse HEAD")
    assert head[:10] in agent.plan().notes[0]
    agent.undo()
    assert (folder.text("calc.py")[:3], folder.sh("git rev-parse HEAD")) == ("def", head)


@pytest.mark.parametrize(
    "command",
    [
        "rm ../out/a.txt",
        "rm -r ../out",
        "rm ../out/*.txt",
        "cp calc.py ../out/",
        "cp *.py ../out",
        "cp -r docs ../out/",
        "cp -r docs/. ../out/docs",
        "echo x > link",
        "mv ../out/a.txt .",
    ],
)
def test_named_files_outside_the_project(agent, folder, tmp_path, command):
    outside = Folder(tmp_path / "out", {"a.txt": "a", "calc.py": "theirs", "docs/guide.md": "b"}, git=False)
    folder.sh("ln -s ../out/a.txt link")
    before = outside.state(), folder.state()
    agent.run(command)
    assert outside.state() != before[0]
    assert agent.undo() == {}
    assert (outside.state(), folder.state()) == before


def test_naming_the_folder_above_the_project_does_not_disturb_its_snapshots(agent):
    first = agent.snapshot()
    agent.run("true", shown="chmod -R u+w ..")
    assert (agent.snapshot(), agent.news()) == (first, {})
    assert not any(entry.named_only for _, entry in agent.history.entries())


def test_a_named_file_in_a_dependency_folder(agent, folder):
    folder.put("node_modules/pad/index.js", "theirs")
    agent.write("node_modules/pad/index.js", "patched")
    agent.write("node_modules/pad/new.js", "new")
    assert agent.undo() == {}
    assert list(state_of(folder.root / "node_modules/pad")) == ["index.js"]
    assert folder.text("node_modules/pad/index.js") == "theirs"


def test_files_that_only_come_into_view_are_not_deleted(agent, folder):
    folder.sh("mkdir build data; echo x > build/app; echo x > run.log; cd data; touch $(seq 2001)")
    agent.script("rm .gitignore data/1 data/2")
    agent.script("git add build/app; git commit -qm built")
    agent.undo()
    assert {"build/app", "run.log", "data/3", ".gitignore"} <= folder.state().keys()


def test_an_interrupted_call_can_be_undone(agent, folder):
    folder.put("NOTES.md", "mine")
    agent.begin_command()
    folder.sh("rm NOTES.md")
    assert agent.undo() == {}
    assert folder.text("NOTES.md") == "mine"


def test_the_agent_is_told_once(agent, folder):
    agent.write("calc.py", "agent")
    agent.facts()
    agent.undo()
    facts = agent.facts()
    assert [(told.what, told.paths) for told in facts.restorations] == [
        ("the last turn", (f"{folder.root}/calc.py",))
    ]
    assert [change.call for change in facts.changes] == [None]
    assert not agent.facts().restorations


def test_a_change_of_somebody_elses_that_was_forced_back_is_not_made_again(agent, folder):
    agent.write("plan.txt", "mine\n")
    agent.prompt()
    folder.put("plan.txt", "damaged\n")
    undo.apply(agent.workspace, agent.plan("plan.txt", force=True))
    assert folder.text("plan.txt") == "mine\n"
    assert agent.plan(force=True).steps == ()


def edit_the_damage(agent, folder):
    agent.write("calc.py", "damaged, and edited")


def damage_it_again(agent, folder):
    agent.undo("calc.py", to="start", force=True)
    folder.put("calc.py", "damaged again")


def undo_and_redo(agent, folder):
    agent.undo("calc.py", to="start", force=True)
    agent.undo(redo=True)


def begin_a_turn(agent, folder):
    agent.prompt()


@pytest.mark.parametrize("meanwhile", [edit_the_damage, damage_it_again, undo_and_redo, begin_a_turn])
def test_no_later_undo_puts_back_the_damage_that_one_has_mended(agent, folder, meanwhile):
    good = folder.text("calc.py")
    folder.put("calc.py", "damaged")
    meanwhile(agent, folder)
    agent.undo("calc.py", to="start", force=True)
    assert folder.text("calc.py") == good

    assert [agent.plan(to=point, force=True).steps for point in ("start", "prompt")] == [(), ()]

    agent.write("calc.py", "later work")
    assert agent.undo(to="start") == {}
    assert folder.text("calc.py") == good


def test_work_that_a_redo_has_returned_is_the_persons_again(agent, folder):
    agent.write("calc.py", "agent")
    folder.put("calc.py", "person")
    agent.undo(force=True)
    agent.undo(redo=True)

    assert agent.undo() == {"calc.py": undo.BY_SOMEONE_ELSE}
