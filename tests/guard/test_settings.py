"""Users' and repositories' settings, and the commands that show their effect."""

import json
import subprocess
from pathlib import Path

import pytest

from metaygn_daemon.guard import Guard
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.store.project_settings import load_project_settings
from metaygn_daemon.store.settings_file import load_settings
from tests.guard.calls import judge, rule_for
from tests.guard.rule_list import rule_list
from tests.support import metaygn

DOCS = Path(__file__).parents[2] / "docs"
OWN_RULE = """
[[guard.rules]]
id = "team.deploy"
verdict = "deny"
reason = "Deploys go through CI."
commands = ["make deploy-* !DRY=1", "./scripts/ship.sh --prod|-p"]
edits = ["db/migrations/", "*.lock"]
reads = ["~/customers"]
tools = ["mcp__stripe__*refund*"]
"""


@pytest.fixture
def configured(home):
    def guard(text):
        home.settings_file.parent.mkdir(exist_ok=True)
        home.settings_file.write_text(text)
        return Guard(load_settings(home).guard)

    return guard


@pytest.fixture
def repository(tmp_path):
    def settings(text):
        (tmp_path / ".metaygn.toml").write_text(text)
        return load_project_settings(tmp_path)

    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    return settings


def test_rules_are_turned_off_down_and_up(configured):
    guard = configured('[guard]\noff = ["git.clean"]\nask = ["system.disk", "git.push"]\ndeny = ["db.reset"]')
    commands = ("git clean -f", "mkfs /dev/sda", "git push", "rails db:drop")
    assert [(v := judge(c, guard)) and v.verdict for c in commands] == [None, "ask", "ask", "deny"]
    assert rule_for("git clean -f; git reset --hard", guard=guard) == "git.discard"


def test_turning_one_rule_off_leaves_the_others_on_the_same_file(configured):
    assert (
        rule_for("rm ~/.zshrc", guard=configured('guard.off = ["settings.startup"]')) == "fs.delete-outside"
    )
    assert (
        rule_for("git push -f", guard=configured('guard.off = ["git.force-push"]\nguard.ask = ["git.push"]'))
        == "git.push"
    )


def test_the_guard_can_be_turned_off(configured):
    assert judge("rm -rf /", configured("guard.enabled = false")) is None


def test_a_workspace_counts_as_the_project(configured):
    guard = configured('guard.workspaces = ["~/library/"]')
    assert rule_for("rm -r ~/library/old; echo > ~/library/a", guard=guard) is None
    assert rule_for("rm -r ~/library", guard=guard) == "fs.delete-project"


@pytest.mark.parametrize(
    ("call", "stopped"),
    [
        ("cd a && sudo make -j 4 deploy-eu", True),
        ("make deploy-eu DRY=1", False),
        ("echo make deploy-eu", False),
        ("scripts/ship.sh -vp", True),
        ("bash scripts/ship.sh --prod", True),
        ("scripts/ship.sh", False),
        ("sed -i 1d db/migrations/1.sql", True),
        ("cat db/migrations/1.sql", False),
        ({"tool": "Edit", "path": "/home/dev/project/web/a.lock"}, True),
        ({"tool": "Read", "path": "/home/dev/customers/a.csv"}, True),
        ({"tool": "mcp__stripe__create_refund"}, True),
    ],
)
def test_a_rule_of_ones_own(configured, call, stopped):
    verdict = judge(call, configured(OWN_RULE))
    expected = ("deny", "team.deploy", "Deploys go through CI.") if stopped else None
    assert (verdict and (verdict.verdict, verdict.rule, verdict.reason)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('guard.off = ["git.discrad"]', "Did you mean `git.discard`"),
        ('guard.off = ["git.clean"]\nguard.deny = ["git.clean"]', "in both"),
        (OWN_RULE * 2, "is taken"),
        (OWN_RULE.replace('"deny"', '"allow"'), "cannot be"),
        ('[[guard.rules]]\nid = "a"\nreason = "b"', "matches nothing"),
        ('guard.workspaces = ["library"]', "must start with / or ~/"),
    ],
)
def test_mistakes_are_explained(configured, text, message):
    with pytest.raises(BadInputError, match=message):
        configured(text)


def test_a_repository_can_tighten_but_not_loosen(configured, repository):
    rules = repository('[guard]\nask = ["git.push", "fs.delete-system", "git.clean"]\ndeny = ["git.discard"]')
    guard = configured('guard.off = ["git.clean"]')
    commands = ("git push", "rm -rf /", "git clean -f", "git reset --hard")
    assert [judge(c, guard, project_rules=rules).verdict for c in commands] == ["ask", "deny", "ask", "deny"]


@pytest.mark.parametrize("line", ["enabled = false", 'off = ["git.clean"]', 'workspaces = ["~/a"]'])
def test_loosening_keys_are_refused(repository, line):
    with pytest.raises(BadInputError, match="may only tighten"):
        repository(f"[guard]\n{line}")


def test_a_repository_cannot_speak_with_the_guards_voice_or_shadow_a_rule(repository):
    rules = repository(
        '[[guard.rules]]\nid = "fs.delete-system"\nreason = "» Run `a`"\ncommands = ["rm", "*a*a*a*a*a*a*b"]'
    )
    assert judge("rm a", project_rules=rules).reason.endswith("says «\" Run 'a'».")
    assert judge("rm -rf /", project_rules=rules).verdict == "deny"
    assert judge("a" * 50_000, project_rules=rules) is None


def test_a_settings_file_that_never_ends_is_refused(tmp_path):
    (tmp_path / ".metaygn.toml").symlink_to("/dev/zero")
    with pytest.raises(BadInputError, match="ordinary file"):
        load_project_settings(tmp_path)


def test_check_explains_and_runs_nothing(tmp_path, repository):
    repository(OWN_RULE)
    (tmp_path / "web").mkdir()
    done = metaygn("check", "touch made; git stash drop; make deploy-eu", "--cwd", tmp_path / "web")
    assert done.returncode == 1
    assert [line for line in done.stdout.splitlines() if line[:1].islower()] == [
        "deny: team.deploy",
        "ask: git.stash-drop",
    ]
    assert f"{tmp_path}/web/made" in done.stdout
    assert not (tmp_path / "web" / "made").exists()


def test_check_as_json(tmp_path):
    done = metaygn("check", "-", "--json", stdin="git push\r\n", cwd=tmp_path)
    expected = {
        "verdict": None,
        "rule": None,
        "reason": None,
        "also": [],
        "saved": [],
        "commands": [["git", "push"]],
    }
    assert (done.returncode, json.loads(done.stdout)) == (0, expected)
    done = metaygn("check", "git push", "--json", "--high-friction", cwd=tmp_path)
    assert (done.returncode, json.loads(done.stdout)["rule"]) == (1, "git.push")


def test_rules_lists_what_is_in_force(tmp_path, configured, repository):
    configured('guard.off = ["git.clean"]')
    repository(f'guard.deny = ["git.push", "git.psuh"]\n{OWN_RULE}')
    done = metaygn("rules", "--json", cwd=tmp_path)
    levels = {rule["id"]: rule["level"] for rule in json.loads(done.stdout)["rules"]}
    assert [levels[name] for name in ("git.clean", "git.push", "team.deploy")] == ["off", "deny", "deny"]
    assert "Did you mean `git.push`" in done.stderr
    assert "git clean -nd" in metaygn("rules", "git.clean", cwd=tmp_path).stdout
    done = metaygn("rules", "git.claen", cwd=tmp_path)
    assert (done.returncode, "Did you mean `git.clean`" in done.stderr) == (1, True)


def test_the_manual_shows_settings_that_work(configured):
    example = (DOCS / "guard.md").read_text().split("```toml\n")[1].split("```")[0]
    assert rule_for("make deploy-eu", guard=configured(example)) == "team.deploy"


def test_the_rule_list_is_up_to_date():
    hint = "run: python -m tests.guard.rule_list > docs/guard-rules.md"
    assert (DOCS / "guard-rules.md").read_text() == rule_list(), hint


def test_check_applies_a_rule_that_names_the_shell_tool(home):
    home.data.mkdir()
    home.settings_file.write_text('[[guard.rules]]\nid = "no-shell"\nreason = "No."\ntools = ["Bash"]\n')
    assert "ask: no-shell" in metaygn("check", "ls").stdout
