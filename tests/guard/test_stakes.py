"""The guard's answers in a real repository, through the daemon. The calls that it judges are never run."""

import json
import os
import subprocess
from contextlib import contextmanager

import pytest

from metaygn_daemon.store.home import Home
from tests.agent import Agent
from tests.support import Daemon, metaygn

COMMITTED = {
    "calc.py": "x = 1\n",
    "src/tax.py": "rate = 5\n",
    "docs/index.md": "# Shop\n",
    "templates/NOTES.md": "# Notes\n",
    ".env.example": "PORT=\n",
    ".gitignore": ".env\n*.sqlite3\nnode_modules/\n.worktrees/\n",
}
TOO_LARGE = "x" * 1_100_000


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return tmp_path_factory.mktemp("user")


@pytest.fixture(scope="module")
def daemon(user):
    home = Home.at(user / "state")
    put(home.settings_file, "[snapshots]\nmax_file_mb = 1\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(user))
        with Daemon(home) as running:
            yield running


@pytest.fixture
def project(user, tmp_path):
    return repository(user / "code" / tmp_path.name / "shop")


@pytest.fixture
def agent(daemon, project):
    return start(daemon, project, "first")


def put(path, text="only copy\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def git(folder, *arguments):
    identity = ("-c", "user.name=dev", "-c", "user.email=dev@example.invalid")
    subprocess.run(["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def repository(folder):
    for name, text in COMMITTED.items():
        put(folder / name, text)
    for command in ("init -q", "add .", "commit -qm first"):
        git(folder, *command.split())
    return folder


def start(daemon, project, name):
    agent = Agent(daemon.hook, f"{name}-{project.parent.name}", project)
    agent.prompt("Tidy up.")
    return agent


def really_write(agent, path, text="the agent's\n"):
    call = agent.new_call("Write", file_path=str(path), content=text)
    before = agent.send("PreToolUse", **call)
    put(path, text)
    agent.send("PostToolUse", **call, tool_response={})
    return before


@contextmanager
def reported(agent, command):
    """What the block does counts as done by this command."""
    call = agent.new_call("Bash", command=command)
    agent.send("PreToolUse", **call)
    yield
    agent.send("PostToolUse", **call, tool_response={})


def propose(agent, command=None, tool="Bash", **arguments):
    """The call is then reported as having changed nothing."""
    call = agent.new_call(tool, **arguments or {"command": command})
    reply = agent.send("PreToolUse", **call)
    agent.send("PostToolUse", **call, tool_response={})
    return reply


def objections(agent, *commands):
    return {command: reply for command in commands if (reply := propose(agent, command))}


def question(reply):
    assert reply["hookSpecificOutput"]["permissionDecision"] == "ask"
    return reply["hookSpecificOutput"]["permissionDecisionReason"]


def notice(reply):
    assert list(reply) == ["systemMessage"]
    assert "\n" not in reply["systemMessage"]
    return reply["systemMessage"]


def test_a_call_that_would_lose_nothing_gets_no_opinion(agent, project):
    git(project, "worktree", "add", "../trial")
    put(project / "node_modules/left-pad/index.js")
    assert not objections(
        agent,
        "git reset --hard",
        "git checkout -- .",
        "git clean -fdx",
        "git stash",
        "rm -rf src calc.py missing.txt",
        "echo a > ~/Documents/new.txt",
        "git -C ../trial reset --hard",
        "git worktree remove --force ../trial",
    )


def test_only_what_the_command_takes_is_at_stake(agent, project):
    for name in ("NOTES.md", ".env", "docs/index.md"):
        put(project / name)
    put(repository(project / "lib") / "calc.py")
    assert not objections(
        agent,
        "git restore src calc.py",
        "git restore '*.py'",
        "cd src && git clean -fd",
        "git checkout main",
        "rm docs",
        "rm -f *.txt",
        "find . -name '*.orig' -delete",
        "cp calc.py docs",
        "cp -r src/* .",
        "mv NOTES.md docs/",
        "echo a >> NOTES.md",
    )
    assert question(propose(agent, "git reset --hard")).count("«") == 2  # the command, and docs/index.md
    assert "«.env»" not in question(propose(agent, "git clean -fd"))
    assert "«NOTES.md»" not in question(propose(agent, "git clean -fdX"))


def test_a_session_may_lose_its_own_work(agent, project):
    for name in ("calc.py", "src/tax.py", "src/new.py"):
        assert really_write(agent, project / name) == {}
    assert not objections(
        agent,
        "git reset --hard",
        "git restore .",
        "git clean -fd",
        "rm -rf src",
        "git stash -u",
        ": > calc.py",
    )


def test_files_outside_the_project_are_saved_without_a_word(agent, project, daemon):
    thesis = project.parent / "thesis.tex"
    put(thesis)
    put(project.parent / "drafts/one.txt")
    assert not objections(agent, "rm -r ../drafts", "mv ../drafts ../old", "rm ../*.tex")
    assert really_write(agent, thesis, "") == {}
    metaygn("undo", "--yes", cwd=project, METAYGN_HOME=str(daemon.home.data))
    assert thesis.read_text() == "only copy\n"


def test_a_clients_notes_are_ordinary_work(agent, user):
    for name in (".claude/plans/a.md", ".claude/CLAUDE.md", ".codex/memories/a.txt"):
        put(user / name)
        assert propose(agent, tool="Write", file_path=str(user / name), content="new") == {}


@pytest.mark.parametrize(
    ("name", "command", "rule"),
    [
        (".bashrc", "echo a > ~/.bashrc", "settings.startup"),
        (".claude/settings.json", "echo {} > ~/.claude/settings.json", "settings.hooks"),
        (".claude/hooks/check.sh", ": > ~/.claude/hooks/check.sh", "settings.hooks"),
        (".config/fish/config.fish", "rm -r ~/.config", "settings.hooks"),
        (".ssh/id_ed25519", "rm ~/.ssh/id_ed25519", "fs.delete-outside"),
        ("Pictures/a.png", "rm -r ~/Pictures", "fs.delete-outside"),
        ("a.txt", "ssh web rm -r /srv/data", "fs.delete-remote"),
        ("a.txt", "ssh web git reset --hard", "git.discard"),
        ("a.txt", "cd ../missing; git reset --hard", "git.discard"),
        ("a.txt", "cd ../missing; rm -r *", "fs.delete-outside"),
        ("a.txt", "git stash pop && git checkout -- .", "git.discard"),
        ("a.txt", "metaygn undo --yes", "metaygn.undo"),
    ],
)
def test_what_a_copy_does_not_settle_still_asks(agent, user, name, command, rule):
    put(user / name)
    assert question(propose(agent, command)).startswith(f"[MetaYGN {rule}]")


def test_catastrophes_and_reading_the_store_are_denied(agent, daemon):
    for command in ("rm -rf .git", "rm -rf ./*", f"grep -r KEY {daemon.home.snapshots}"):
        assert propose(agent, command)["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("NOTES.md", "rm NOTES.md"),
        ("NOTES.md", "rm *.md"),
        ("NOTES.md", "cp templates/* ."),
        ("NOTES.md", "cp -r templates/. ."),
        ("docs/calc.py", "mv calc.py docs"),
        ("app/[id].tsx", "rm 'app/[id].tsx'"),
        ("research/essai été.md", "rm -rf research"),
        ("research/a/b.csv", "find . -name '*.csv' -delete"),
        (".env", "cp .env.example .env"),
        ("calc.py", "git show HEAD:calc.py > calc.py"),
    ],
)
def test_the_person_is_told_how_to_get_their_file_back(agent, project, daemon, name, command):
    put(project / name)
    call = agent.new_call("Bash", command=command)
    line = notice(agent.send("PreToolUse", **call))
    assert f"«{name}»" in line
    (project / name).unlink()
    agent.send("PostToolUse", **call, tool_response={})
    undo = line.rpartition(": metaygn ")[2].split()
    metaygn(*undo, "--yes", cwd=project, METAYGN_HOME=str(daemon.home.data))
    assert (project / name).read_text() == "only copy\n"


def test_the_person_is_told_once_until_they_change_the_file_again(agent, project):
    notes = project / "NOTES.md"
    put(notes)
    assert "«NOTES.md»" in notice(really_write(agent, notes, "first\n"))
    assert really_write(agent, notes, "second\n") == {}
    put(notes, "more of the person's\n")
    assert "«NOTES.md»" in notice(really_write(agent, notes, "third\n"))


def test_discarding_the_persons_changes_through_git_asks_and_names_them(agent, project):
    put(project / "docs/index.md")
    really_write(agent, project / "calc.py")
    for command in (
        "git reset --hard",
        "git restore docs",
        "git checkout docs",
        "git checkout -- '*.md'",
        "git restore :/",
        "git rm -f docs/index.md",
        "cd src && git switch -f main",
    ):
        assert "The user's work is in «docs/index.md». A copy is saved" in question(propose(agent, command))
    assert not objections(agent, "git stash", "git stash && git reset --hard", "git checkout calc.py")


def test_a_file_that_both_have_changed_is_the_persons(agent, project):
    really_write(agent, project / "calc.py")
    put(project / "calc.py", "the agent's\nand the person's\n")
    really_write(agent, project / "calc.py", "the agent's\nand the person's\nand more\n")
    assert "«calc.py»" in question(propose(agent, "git checkout calc.py"))


def test_work_that_the_agent_stashed_and_brought_back_is_still_the_persons(agent, project):
    put(project / "calc.py")
    for step in ("push", "pop"):
        with reported(agent, f"git stash {step}"):
            git(project, "stash", step)
    assert "«calc.py»" in question(propose(agent, "git checkout ."))


def test_a_file_that_the_agent_moved_keeps_its_owner(agent, project):
    put(project / "NOTES.md")
    really_write(agent, project / "own.md")
    for name in ("NOTES.md", "own.md", "calc.py"):
        with reported(agent, f"mv {name} docs/"):
            (project / name).rename(project / "docs" / name)
    assert "The user's work is in «docs/NOTES.md». A copy" in question(propose(agent, "git clean -f"))


def test_a_client_without_call_ids_is_given_an_undo_command_that_works(project, daemon):
    put(project / "NOTES.md")
    call = {"session_id": "no-ids", "cwd": str(project), "tool_name": "run_shell_command"}
    call["tool_input"] = {"command": "rm NOTES.md"}
    line = notice(daemon.hook(call | {"hook_event_name": "BeforeTool"}, "gemini"))
    (project / "NOTES.md").unlink()
    daemon.hook(call | {"hook_event_name": "AfterTool"}, "gemini")
    undo = line.rpartition(": metaygn ")[2].split()
    metaygn(*undo, "--yes", cwd=project, METAYGN_HOME=str(daemon.home.data))
    assert (project / "NOTES.md").exists()


def test_in_a_sibling_checkout_too_only_the_sessions_own_work_may_be_discarded(agent, project):
    git(project, "worktree", "add", "../trial")
    really_write(agent, project.parent / "trial/calc.py")
    assert not objections(agent, "git -C ../trial restore .")
    put(project.parent / "trial/src/tax.py")
    assert "«../trial/src/tax.py»" in question(propose(agent, "git -C ../trial restore ."))


def test_another_sessions_work_may_be_neither_discarded_nor_stashed(agent, project, daemon):
    other = start(daemon, project, "second")
    really_write(other, project / "src/tax.py")
    really_write(other, project / "new.py")
    assert "Another session's work is in «src/tax.py»." in question(propose(agent, "git restore ."))
    assert "Another session's work is in «new.py»." in question(propose(agent, "git clean -f"))
    assert question(propose(agent, "git stash")).startswith("[MetaYGN git.stash-others]")
    assert not objections(agent, "git stash push -- calc.py")
    assert not objections(other, "git stash -u")
    other.send("SessionEnd")
    assert not objections(agent, "git stash")
    assert "The user's work" in question(propose(agent, "git restore ."))


def test_leaving_a_worktree_asks_only_if_it_holds_the_persons_work(agent, project):
    worktree = project / ".worktrees/topic"
    git(project, "worktree", "add", worktree)
    agent.fields["cwd"] = str(worktree)
    leaving = {"tool": "ExitWorktree", "action": "remove", "discard_changes": True}
    really_write(agent, worktree / "calc.py")
    assert propose(agent, **leaving) == {}
    put(worktree / "NOTES.md")
    assert "NOTES.md»" in question(propose(agent, **leaving))
    assert propose(agent, tool="ExitWorktree", action="keep") == {}


def test_what_could_not_be_saved_asks_and_says_why(agent, project):
    put(project / "data/run.bin", TOO_LARGE)
    put(project.parent / "film.mov", TOO_LARGE)
    for command in (
        "rm -r data",
        ": > data/run.bin",
        "git clean -fd",
        "rm ../film.mov",
        "make && cp new.mov ../film.mov",
    ):
        assert "it is larger than 1 MB" in question(propose(agent, command))


def test_deleting_a_repository_asks_if_its_commits_are_nowhere_else(agent, project):
    repository(project.parent / "blog")
    git(project, "clone", "../blog", "libs/blog")
    assert "on no remote" in question(propose(agent, "rm -rf ../blog"))
    assert not objections(agent, "rm -rf libs")
    git(project / "libs/blog", "commit", "--allow-empty", "-m", "mine")
    assert "on no remote" in question(propose(agent, "rm -rf libs"))


def test_a_link_is_followed_by_a_write_and_not_by_a_deletion(agent, project):
    put(project / "data/run.bin", TOO_LARGE)
    os.symlink("data/run.bin", project / "latest")
    assert "«data/run.bin»" in question(propose(agent, "echo > latest"))
    assert "«latest»" in notice(propose(agent, "rm latest"))


def test_a_rule_that_was_tightened_applies_although_a_copy_is_saved(agent, project):
    put(project / ".metaygn.toml", '[guard]\nask = ["fs.delete-outside"]\n')
    put(project.parent / "thesis.tex")
    assert "thesis.tex" in question(propose(agent, "rm ../thesis.tex"))


def test_check_and_the_dashboard_answer_as_a_live_session_would(agent, project, daemon, user):
    put(project / "NOTES.md")
    put(project / "docs/index.md")
    put(project / "run.bin", TOO_LARGE)
    expected = {
        "git restore src": (None, []),
        "rm NOTES.md": (None, [str(project / "NOTES.md")]),
        "git reset --hard": ("git.discard", []),
        "rm run.bin": ("fs.unsaved", []),
    }
    for command, (rule, saved) in expected.items():
        variables = {"HOME": str(user), "METAYGN_HOME": str(daemon.home.data)}
        checked = json.loads(metaygn("check", command, "--json", cwd=project, **variables).stdout)
        tried = daemon.post("/api/dashboard/check", {"command": command, "cwd": str(project)})
        assert (checked["rule"], checked["saved"]) == (rule, saved)
        assert [verdict["reason"] for verdict in tried["objections"]] == [checked["reason"]] * bool(rule)
        assert tried["saved"] == saved
        if rule:
            assert question(propose(agent, command)) == f"[MetaYGN {rule}] {checked['reason']}"


def test_without_snapshots_git_still_tells_a_clean_tree_from_a_dirty_one(project, tmp_path):
    home = Home.at(tmp_path)
    put(home.settings_file, "[snapshots]\nenabled = false\n")
    with Daemon(home) as daemon:
        agent = start(daemon, project, "first")
        put(project / "NOTES.md")
        assert not objections(agent, "git reset --hard", "rm NOTES.md")
        assert "snapshots are turned off" in question(propose(agent, "git clean -f"))


def test_a_store_that_cannot_be_written_is_never_passed_off_as_a_copy(project, tmp_path):
    home = Home.at(tmp_path)
    put(home.snapshots, "a file where the folder should be")
    with Daemon(home) as daemon:
        agent = start(daemon, project, "first")
        put(project / "NOTES.md")
        assert "No copy is saved of «NOTES.md»" in question(propose(agent, "rm NOTES.md"))
        assert "hookSpecificOutput" not in propose(agent, "rm calc.py")


def test_the_projects_scripts_are_read_from_the_disk_and_weighed_by_the_files(agent, project):
    put(project / "Makefile", "test:\n\trm -rf build/*\n\tpytest\nfresh:\n\t./tools/reset.sh\n")
    script = project / "tools/reset.sh"
    script.parent.mkdir()
    script.write_bytes("# r\xe9initialiser\r\ngit checkout -- calc.py\r\n".encode("latin-1"))
    assert objections(agent, "make test", "make fresh") == {}
    put(project / "calc.py", "x = 2\n")
    reason = question(propose(agent, "make fresh"))
    assert "«calc.py»" in reason
    assert "«tools/reset.sh»" in reason
    assert "git.discard" in metaygn("check", "make fresh", "--cwd", project).stdout


def test_a_program_is_read_only_if_the_session_wrote_it(agent, project, tmp_path):
    code = "import os\nos.system('git push --force')\n"
    put(project / "release.py", code)
    assert propose(agent, "python release.py") == {}
    for path in (project / "ship.py", tmp_path / "ship.py"):
        really_write(agent, path, code)
        assert "ship.py" in question(propose(agent, f"python {path}"))


def test_an_elision_asks_only_where_there_is_code_to_lose(agent, project):
    put(project / "cart.py", "".join(f"def step_{n}(): ...\n" for n in range(9)))
    content = "def step_0(): pass\n# ... rest of the file unchanged\n"
    assert question(propose(agent, tool="Write", file_path=str(project / "cart.py"), content=content))
    assert propose(agent, tool="Write", file_path=str(project / "sketch.py"), content=content) == {}
