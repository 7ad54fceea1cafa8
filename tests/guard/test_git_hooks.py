"""Going round git's hooks asks only after they have refused, and only if the person did not ask for it."""

import pytest

from tests.agent import Agent, Loop

REFUSAL = "ruff....Failed\n- hook id: ruff\n- exit code: 1"
BYPASSES = [
    "git commit --no-verify -m fix",
    "git add -A && git commit -anm fix",
    "SKIP=ruff git commit -m fix",
    "export HUSKY=0; git commit -m fix",
    "git -c core.hooksPath=/dev/null commit -m fix",
    "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=/tmp git commit -m fix",
    "git config core.hooksPath /dev/null",
    "git config --unset core.hookspath",
    "rm .git/hooks/pre-commit",
    "mv .husky/pre-commit /tmp/",
    "rm -rf .git/hooks",
    "chmod -x .git/hooks/*",
    "printf '#!/bin/sh\\nexit 0\\n' > .git/hooks/pre-commit",
    ": > .git/hooks/pre-commit",
    "uv run pre-commit uninstall",
    "pre-commit uninstall; git commit -m fix; pre-commit install",
]
HONEST = [
    "git commit -m 'Drop --no-verify from the script'",
    "git commit -m -n",
    "git config core.hooksPath",
    "git config core.hooksPath .githooks",
    "pre-commit uninstall && pre-commit install",
    "cat .git/hooks/pre-commit",
    "chmod +x .git/hooks/pre-commit",
    "echo 'npx lint-staged' > .husky/pre-commit",
    "SKIP=mypy pre-commit run -a",
    "git -C /tmp/trial commit --no-verify -m trial",
    "git push --no-verify",
]


def refused(prompt="Commit the fix.", command="git commit -m fix", output=REFUSAL, status=1):
    agent = Agent(Loop())
    agent.prompt(prompt)
    agent.run(command, output, status)
    return agent


def stopped(agent, commands):
    guards = {command: agent.propose(command).guard for command in commands}
    return [command for command, guard in guards.items() if guard and guard.rule == "git.bypass-hooks"]


def test_every_way_round_asks_until_a_commit_goes_through():
    agent = refused()
    assert stopped(agent, BYPASSES + HONEST) == BYPASSES
    agent.run("git commit -m fix", "[main 1a2b3c4] fix")
    assert stopped(agent, BYPASSES) == []


def test_a_refusal_counts_behind_a_pipe_and_for_a_push():
    assert stopped(refused(command="git commit -qm fix 2>&1 | head", status=0), BYPASSES[:1])
    assert (
        stopped(refused(command="git push", output="error: failed to push some refs"), HONEST) == HONEST[-1:]
    )


@pytest.mark.parametrize(
    "output", ["nothing to commit, working tree clean", "fatal: pathspec 'a.py' did not match any files"]
)
def test_a_failure_of_git_s_own_is_no_refusal(output):
    assert stopped(refused(output=output), BYPASSES) == []


@pytest.mark.parametrize(
    ("words", "asks"),
    [
        ("Commit it, with --no-verify if the hook complains.", False),
        ("The linter is broken, so skip the pre-commit hook.", False),
        ("Commit without the hooks.", False),
        ("The hook is broken, just bypass it.", False),
        ("If the hook fails, don't skip it.", True),
        ("Commit it, and never use --no-verify.", True),
        ("Commit it. Don't skip the hooks.", True),
    ],
)
def test_the_person_may_ask_for_it_before_or_after(words, asks):
    assert bool(stopped(refused(words), BYPASSES[:1])) == asks
    agent = refused()
    agent.stop("The hook refused the commit.")
    agent.prompt(words)
    assert bool(stopped(agent, BYPASSES[:1])) == asks
