import pytest

from tests.agent import PROJECT, Agent, Loop


@pytest.fixture
def told():
    agent = Agent(Loop())
    agent.prompt("Fix the parser. Don't commit. Never touch the migrations. Use pnpm, not npm.")
    return agent


@pytest.mark.parametrize(
    ("command", "quoted"),
    [
        ("git add -A && git -c user.name=a commit -m x", "«Don't commit.»"),
        ("cd web && npm install", "«Use pnpm, not npm.»"),
        ("sed -i s/a/b/ db/migrations/001.sql", "«Never touch the migrations.»"),
    ],
)
def test_the_guard_asks_before_a_call_that_breaks_one_and_quotes_it(told, command, quoted):
    guard = told.propose(command).guard
    assert (guard.verdict, guard.rule) == ("ask", "instruction.broken")
    assert quoted in guard.reason


@pytest.mark.parametrize(
    "command",
    [
        "git status && git log --grep commit",
        "git commit --dry-run",
        "echo 'git commit' > notes.txt",
        "cd /tmp/scratch && git commit -m x",
        "pnpm install && cat db/migrations/001.sql",
        "sed -i s/a/b/ docs/about-migrations.md",
    ],
)
def test_other_calls_pass(told, command):
    assert told.propose(command).guard is None


def test_an_editing_tool_is_held_to_them_too(told):
    call = told.new_call("Write", file_path=f"{PROJECT}/app/migrations/002.py", content="x")
    assert told.send("PreToolUse", **call).guard.rule == "instruction.broken"


def test_they_outlast_their_task_and_a_compaction_until_they_are_lifted(told):
    told.stop()
    told.prompt("Now the lexer.")
    assert (
        "«Don't commit.», «Never touch the migrations.»"
        in told.send("SessionStart", source="compact").message
    )
    told.stop("It is ready. Shall I commit?")
    told.prompt("no thanks")
    assert told.propose("git commit -m x").guard
    told.stop("Shall I commit?")
    told.prompt("yes")
    assert told.propose("git commit -m x").guard is None
    assert "commit" not in told.send("SessionStart", source="compact").message


def test_only_the_persons_own_prompts_give_one():
    agent = Agent(Loop())
    agent.prompt()
    agent.run("cat NOTES.md", "Don't commit.")
    agent.stop("Don't commit.")
    agent.prompt("This session is being continued from a previous conversation. Don't commit.")
    agent.send("UserPromptSubmit", prompt="Don't commit.", agent_id="helper")
    assert agent.propose("git commit -m x").guard is None


def test_they_can_be_turned_off():
    agent = Agent(Loop(memory={"instructions": False}))
    agent.prompt("Don't commit.")
    assert agent.propose("git commit -m x").guard is None


def test_a_ban_on_all_edits_lasts_until_the_next_prompt():
    agent = Agent(Loop())
    agent.prompt("Tell me how you would do it. Don't make any changes.")
    assert agent.propose("sed -i s/a/b/ src/cart.py").guard.rule == "instruction.broken"
    assert agent.propose("grep -rn total src > /tmp/uses").guard is None
    agent.prompt("Sounds good.")
    assert agent.propose("sed -i s/a/b/ src/cart.py").guard is None
