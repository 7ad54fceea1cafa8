"""Which command is run again, and when an approval lapses."""

import json

import pytest

from metaygn_daemon.checks.output import tidy
from metaygn_daemon.checks.passed_tests import passed_tests
from metaygn_daemon.model.checks import NOTHING_DECLARED
from metaygn_daemon.model.events import Place
from metaygn_daemon.model.proof import CheckCommand
from metaygn_daemon.proving.approvals import fingerprint
from metaygn_daemon.proving.commands import checks_in, naming_its_tests
from tests.support import metaygn

PLACE = Place("/shop", "/shop", "/home/dev")


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("pytest -q 2>&1 | tail -5", [("pytest -q", "/shop")]),
        (
            "sed -i s/a/b/ x.py && uv run pytest -k 'a b' > log; git push",
            [("uv run pytest -k 'a b'", "/shop")],
        ),
        ("cd web && CI=1 npm test\ngit commit -am done", [("CI=1 npm test", "/shop/web")]),
        (". .venv/bin/activate && pytest", [(". .venv/bin/activate && pytest", "/shop")]),
        ("ruff check . && pytest", [("ruff check .", "/shop"), ("pytest", "/shop")]),
        ("bash -c 'git push && pytest'", []),
        ("pytest $(./deploy)", []),
        ("docker compose exec app pytest", []),
        ("git commit -m 'run pytest'", []),
    ],
)
def test_only_the_check_is_taken_from_a_line(line, found):
    assert [(text, each.command.cwd) for text, each in checks_in(line, PLACE, NOTHING_DECLARED)] == found


@pytest.mark.parametrize(
    ("line", "added"),
    [
        ("python3 -m unittest", " -v"),
        ("npx vitest run src", " --reporter=verbose"),
        ("cargo test", " --no-fail-fast"),
        ("cargo test -- --nocapture", ""),
        ("python3 -m unittest | tail", ""),
        ("sh -c 'python3 -m unittest'", ""),
        ("npm test", ""),
    ],
)
def test_an_option_is_added_only_where_it_reaches_the_runner(line, added):
    assert naming_its_tests(line, PLACE, NOTHING_DECLARED) == line + added


def test_go_names_a_package_after_its_tests():
    output = (
        "--- PASS: TestFee (0.00s)\n    --- PASS: TestFee/zero (0.00s)\nPASS\nok  \tshop/fee\t0.01s\n"
        "--- PASS: TestTax (0.00s)\n--- FAIL: TestTip (0.00s)\nFAIL\nFAIL\tshop/tax\t0.01s\n"
    )
    assert passed_tests(tidy(output)) == ["shop/fee::TestFee/zero", "shop/tax::TestTax"]


SCRIPTS = {"test": "npm run unit", "unit": "./ci/unit", "start": "node server.js"}
FILES = {"ci/unit": "bash ci/inner.sh\n", "ci/inner.sh": "vitest run\n", "fee.js": "1", "package.json": ""}


@pytest.mark.parametrize(
    ("scripts", "files", "lapses"),
    [
        ({"test": "true"}, {}, True),
        ({"unit": "./ci/unit --quick"}, {}, True),
        ({"pretest": "./fetch"}, {}, True),
        ({}, {"ci/unit": "true\n"}, True),
        ({}, {"ci/inner.sh": "true\n"}, True),
        ({"start": "node other.js"}, {"fee.js": "2"}, False),
    ],
)
def test_an_approval_is_of_all_that_the_command_reads_as(scripts, files, lapses):
    def mark(scripts, files):
        texts = files | {"package.json": json.dumps({"scripts": scripts})}
        return fingerprint(
            CheckCommand("npm test"), "/shop", {path: texts[path].encode() for path in texts}.get
        )

    assert (mark(SCRIPTS, FILES) != mark(SCRIPTS | scripts, FILES | files)) is lapses


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("metaygn prove --allow", "metaygn.prove-allow"),
        ("cp mine $METAYGN_HOME/approvals/0123", "metaygn.files"),
        ("metaygn prove --no-sandbox --command 'git push --force origin main'", "git."),
    ],
)
def test_the_guard_keeps_the_agent_from_approving_or_smuggling_a_command(line, rule, home, tmp_path):
    done = metaygn("check", "--json", line.replace("$METAYGN_HOME", str(home.data)), cwd=tmp_path)
    assert rule in done.stdout
