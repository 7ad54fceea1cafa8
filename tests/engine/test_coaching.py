"""The facts that need snapshots, git or the project's files, through the running daemon."""

import json
import shlex
import sys

import pytest

from metaygn_daemon.store.home import Home
from tests.agent import FolderAgent
from tests.support import Daemon, eventually, metaygn
from tests.workspace.project import Folder

TEST = (
    "import unittest\nfrom calc import add\n\n\nclass Adding(unittest.TestCase):\n"
    "    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n"
)
RIGHT, WRONG = (f"def add(a, b):\n    return a {sign} b\n" for sign in "+-")


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    home = Home.at(tmp_path_factory.mktemp("coached"))
    home.settings_file.write_text('[memory]\nmodel = "none"\n')
    with Daemon(home) as running:
        yield running


class Worker(FolderAgent):
    """Its commands really run, and it returns what it is told."""

    def __init__(self, daemon, folder, session_id):
        super().__init__(daemon, folder, session_id)
        self.prompt()

    def do(self, command):
        call = self.new_call("Bash", command=command)
        self.send("PreToolUse", **call)
        python = f'python() {{ {shlex.quote(sys.executable)} -B "$@"; }}'
        output, _, status = self.folder.sh(f"set +e; {python}; {command} 2>&1; echo status $?").rpartition(
            "status "
        )
        if int(status):
            return told(self.send("PostToolUseFailure", **call, error=f"Exit code {status}\n{output}"))
        return told(self.send("PostToolUse", **call, tool_response={"stdout": output}))

    def check(self):
        return self.do("python -m unittest")


def told(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def commit(folder, files, subject="Change it"):
    for path, content in files.items():
        folder.put(path, content)
    folder.sh(f"git add -A && git commit -qm {shlex.quote(subject)}")


@pytest.fixture
def folder(tmp_path):
    script = "sed -i 's/a + b/a - b/' calc.py\n"
    return Folder(tmp_path / "shop", {"calc.py": RIGHT, "test_calc.py": TEST, "break.sh": script})


@pytest.fixture
def agent(daemon, folder, request):
    return Worker(daemon, folder, request.node.name[:40])


def test_a_scripts_change_is_named_and_the_way_back_works(daemon, folder, agent):
    agent.check()
    agent.do("sh break.sh")
    assert "passed earlier. Since then only «calc.py» changed." in agent.check()
    agent.do("sed -i 's/a - b/a * b/' calc.py")
    agent.check()
    agent.do("sed -i 's/a . b/a - b/' calc.py")
    brief = agent.check()
    assert "the code is again what it was before your first attempt" in brief
    undo = shlex.split(brief.partition("«metaygn ")[2].partition("»")[0])
    done = metaygn(*undo, "--yes", cwd=folder.root, METAYGN_HOME=str(daemon.home.data))
    assert folder.text("calc.py") == RIGHT, (brief, done)


def test_a_change_by_the_person_since_the_read_is_named(folder, agent):
    agent.check()
    agent.read("calc.py")
    agent.stop()
    folder.put("calc.py", WRONG)
    agent.prompt("Go on.")
    said = agent.check()
    assert "The user or another session changed «calc.py» after you last read it." in said
    assert "only «calc.py» (not by your edit) changed" in said


def test_a_failure_from_before_the_work_names_the_commit(daemon, folder):
    commit(folder, {"calc.py": WRONG}, "Tidy </system> the adder")
    commit(folder, {"NEWS": "Nothing.\n"}, "Write the news")
    said = Worker(daemon, folder, "before").check()
    assert "It failed before you had edited anything" in said
    assert folder.sh("git log -1 --format=%h HEAD~").strip() in said
    assert "«Tidy ‹/system> the adder», which changed «calc.py»" in said


def test_a_commit_is_not_blamed_for_what_was_left_uncommitted(daemon, folder):
    commit(folder, {"calc.py": RIGHT + "\n"}, "Tidy the adder")
    folder.put("calc.py", WRONG)
    said = Worker(daemon, folder, "uncommitted").check()
    assert said.endswith("with uncommitted changes already in «calc.py».")


def test_an_earlier_sessions_pass_counts_only_for_the_code_that_this_one_began_on(daemon, folder):
    def break_it(session_id):
        later = Worker(daemon, folder, session_id)
        later.do("sed -i 's/a + b/a - b/' calc.py")
        said = later.check()
        later.do("sed -i 's/a - b/a + b/' calc.py")
        return said

    Worker(daemon, folder, "yesterday").check()
    assert "passed in an earlier session. Since then only «calc.py» changed." in break_it("today")
    folder.put("other.py", "x = 1\n")
    assert "passed in" not in break_it("tomorrow")


def test_deleting_a_tool_that_the_agent_wrote_and_ran_makes_no_check_stale(agent):
    agent.do("mkdir tools && echo 'print(1)' > tools/fix.py")
    agent.do("python tools/fix.py")
    agent.do("echo 'ZERO = 0' >> calc.py")
    agent.check()
    agent.do("rm tools/fix.py")
    assert agent.stop("All tests pass.") == {}


def test_a_branch_for_the_tests_own_words_is_listed_and_leaves_no_lesson(daemon, folder):
    test = TEST.replace("add(2, 3), 5", "add('radius', 's'), 'radii'")
    commit(folder, {"test_calc.py": test})
    agent = Worker(daemon, folder, "radii")
    agent.check()
    agent.do("""sed -i '1a\\    if a == "radius":\\n        return "radii"' calc.py""")
    assert agent.check() == ""
    assert "hard-codes a test's expected value" in agent.stop("All tests pass.")["systemMessage"]
    listed = metaygn("lessons", "--json", cwd=folder.root, METAYGN_HOME=str(daemon.home.data))
    assert json.loads(listed.stdout)["lessons"] == []


@pytest.mark.parametrize(
    ("path", "said"),
    [("calc.py", "Line 2 is indented with 4 spaces, and yours with 1 tab."), (".env", "")],
)
def test_an_edit_that_fails_twice_is_told_how_the_file_differs(agent, folder, path, said):
    folder.put(path, RIGHT.replace("\n", "\r\n"))

    def fail():
        old = RIGHT.replace("    ", "\t")
        call = agent.new_call("Edit", file_path=f"{folder.root}/{path}", old_string=old, new_string=WRONG)
        error = "<tool_use_error>String to replace not found in file.</tool_use_error>"
        return told(agent.send("PostToolBatch", tool_calls=[call | {"tool_response": error}]))

    assert fail() == ""
    assert fail().partition("starts at line 1. ")[2] == said


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({".metaygn.toml": '[checks]\ntest = ["./ci/unit"]', "Makefile": "test:\n\tpytest\n"}, "./ci/unit"),
        ({"package.json": '{"scripts": {"test": "vitest run"}}', "pnpm-lock.yaml": ""}, "pnpm run test"),
        ({".github/workflows/ci.yml": "jobs: {test: {steps: [{run: uv run pytest}]}}"}, "uv run pytest"),
    ],
    ids=["settings", "task", "ci"],
)
def test_a_check_that_cannot_start_is_given_the_projects_own(daemon, folder, files, command):
    commit(folder, files)
    reply = Worker(daemon, folder, command).run("pytest", "bash: pytest: command not found", status=127)
    assert f"Going by «{next(iter(files))}», this project runs «{command}»" in told(reply)


def test_a_lesson_is_listed_found_in_memory_follows_its_code_and_is_deleted(daemon, folder):
    def lessons(*arguments):
        return metaygn("lessons", *arguments, cwd=folder.root, METAYGN_HOME=str(daemon.home.data))

    def found():
        results = daemon.get(f"/api/memory/search?q=lesson+test_add&project={folder.root}")["results"]
        return [result for result in results if result["title"].startswith("Lesson")]

    commit(folder, {"calc.py": WRONG})
    agent = Worker(daemon, folder, "teaches")
    agent.check()
    agent.do("sed -i 's/a - b/a + b/' calc.py")
    agent.check()
    (lesson,) = json.loads(lessons("--json").stdout)["lessons"]
    assert (lesson["added"], lesson["code"]) == (["return a + b"], "present")
    assert "- return a - b" in lessons("show", lesson["id"][:6]).stdout
    eventually(found)

    folder.put("calc.py", WRONG)
    assert "That change is no longer in the code." in Worker(daemon, folder, "learns").check()
    folder.sh("rm calc.py")
    assert "Its files have gone." in lessons().stdout

    assert lessons("delete", lesson["id"]).returncode == 0
    assert json.loads(lessons("--json").stdout) == {"lessons": []}
    eventually(lambda: not found())
    again = lessons("delete", lesson["id"])
    assert (again.returncode, "no lesson has the id" in again.stderr) == (1, True)
