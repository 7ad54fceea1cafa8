"""What a project's own files say is a check."""

import json

import pytest

from metaygn_daemon.checks.commands import check_kinds
from metaygn_daemon.checks.declared import declare, has_passed
from metaygn_daemon.checks.outcome import read_checks
from metaygn_daemon.checks.project_files import TASK_FILES
from metaygn_daemon.model.settings.checks import CheckSettings
from metaygn_daemon.shell import analyse
from tests.checks.recordings import PLACE, printed, result_of

SCRIPTS = {
    "qa": "npm run sane && vitest run",
    "sane": "tsc",
    "test": "echo no tests yet",
    "e2e": "node tools/drive.js --all",
    "ship": "tsc && scp -r dist host:",
    "dev": "tsc",
}
WORKFLOW = """
jobs:
  test:
    steps:
      - run: ./ci/fetch
      - name: Install test tools
        run: ./ci/tools
      - run: ./ci/gauntlet --fast
"""
FILES = {
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "web/package.json": json.dumps({"scripts": {"qa": "eslint ."}}),
    "Makefile": "PY := python\ngate: style\n\t@pytest \\\n\t  -q\nstyle: ; ruff check\ncheck:\n\tmypy .\n",
    "justfile": "set shell := ['bash']\nt *args:\n    pytest {{args}}\n",
    "mise.toml": '[tasks.gate]\ndepends = ["t"]\nrun = ["go vet ./..."]\n[tasks]\nt = "go test ./..."\n',
    "tox.ini": "[testenv:style]\ncommands = flake8 {posargs}\n",
    ".pre-commit-config.yaml": "repos:\n- hooks:\n  - {id: check-names, entry: tools/names}\n",
    ".gitlab-ci.yml": "lint:\n  script: [./ci/fetch, ./ci/tidy]\n",
    ".github/workflows/ci.yml": WORKFLOW,
}
SETTINGS = CheckSettings(test=("./ci/unit",), build=("frob all",), done=("./ci/gate",))


def declared_by(files, line_end="\n"):
    texts = {f"{PLACE.project}/{name}": text.replace("\n", line_end) for name, text in files.items()}
    return declare(texts, SETTINGS, PLACE)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_kinds_of_check(line_end):
    expected = {
        "pnpm qa": "typecheck test",
        "cd web && npm run qa": "lint",
        "npm test": "",
        "npm run ship": "",
        "npm run dev": "",
        "node tools/drive.js": "test",
        "make gate": "lint test",
        "make check": "typecheck",
        "just t": "test",
        "mise run gate": "test lint",
        "tox -e style": "lint",
        "tools/names a.py": "lint",
        "./ci/tidy": "lint",
        "./ci/gauntlet": "test",
        "./ci/fetch": "script",
        "./ci/tools": "script",
        "bash ci/unit -v": "test",
        "cd ci && ./unit": "test",
        "./ci/unit --help": "",
        "./ci/gate": "test",
        "frob all": "build",
        "frob other": "",
    }
    declared = declared_by(FILES, line_end)
    found = {command: check_kinds(analyse(command, PLACE), declared) for command in expected}
    assert found == {command: set(kinds.split()) for command, kinds in expected.items()}


@pytest.mark.parametrize("name", [*TASK_FILES, ".github/workflows/ci.yml"])
@pytest.mark.parametrize(
    "text", ["", "[", "[1]", '{"scripts": {"a": 1}, "jobs": {"a": []}}', "[" * 3000, "\0"]
)
def test_a_damaged_file_declares_nothing(name, text):
    assert declared_by({name: text}).tasks == {}


@pytest.mark.parametrize(
    ("done", "ran", "output", "expected"),
    [
        ("pnpm test", "npm test | tail", printed("vitest/passing"), True),
        ("pnpm test", "pnpm test src/a.test.ts", "", False),
        ("pnpm test", "cd web && pnpm test", "", False),
        ("pnpm test", "pnpm test | tail -1", printed("vitest/failing"), False),
        ("pnpm test", "pnpm test | grep -E 'Test Files'", " Test Files  1 passed (1)\n", False),
        ("pnpm test", "pnpm test:unit", "", False),
        ("ruff check && pytest -q", "python -m pytest", printed("pytest/passing"), False),
        ("ruff check && pytest -q", "ruff check . && pytest", printed("pytest/passing"), True),
        ("./ci/gate", "bash ci/gate", "", True),
    ],
)
def test_whether_a_declared_command_has_passed(done, ran, output, expected):
    declared = declared_by({})
    checks = read_checks(analyse(ran, PLACE), result_of(ran, output, 0), declared)
    assert has_passed(done, checks, PLACE, declared) == expected
