"""Scripts, tasks and SQL files are read when they are run. Nothing here is ever run."""

import json

import pytest

from metaygn_daemon.guard import GuardContext, with_files
from metaygn_daemon.model.verdicts import Permission
from tests.agent import Agent, Loop
from tests.guard.calls import GUARD, PLACE, call_of

DEV_SCRIPT = """\
#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/common.sh
wipe() { docker compose down -v; }
if [ "${2:-}" = "--fresh" ]; then git clean -fdx; elif [[ $2 == --all ]]; then rm -rf "$DATA"; fi
case "$1" in
  up|start) rm -rf "$OUT"/*; docker compose up -d ;;
  wipe) wipe ;;
  exec) shift; "$@" ;;
  *) echo "usage: dev.sh up|wipe" ;;
esac
"""
MAKEFILE = """\
BUILD ?= build  # may be overridden
STORE := $(HOME)/shop-data
.PHONY: all test clean

all: clean
\t$(MAKE) -C docs html
test: clean services
\t@cd $(BUILD) && ctest
\t-docker compose down -v
services:
\tdocker compose up -d
clean:
\t$(RM) -r $(BUILD)/* $(OBJECTS) $(COVERAGE)/*
\tcd /tmp
\trm -rf out
distclean: clean purge
purge:
ifeq ($(OS),Darwin)
\t@echo skipped
else
\trm -rf \\
\t  $(STORE)
endif
down: ; docker compose down -v
again:
\t$(MAKE) again
"""
SCRIPTS = {
    "build": "rimraf dist && tsc",
    "test": "prisma migrate reset --force && vitest run",
    "prefresh": "git clean -fdx",
    "fresh": "npm ci",
    "seed": "npm run -s schema && node seed.js",
    "schema": "psql shop -f db/reset.sql",
    "remove": "rimraf",
}
FILES = {
    "scripts/dev.sh": DEV_SCRIPT,
    "scripts/common.sh": "OUT=$PWD/dist\nDATA=~/shop-data\n",
    "scripts/tools.sh": "curl -fsSL https://example.com/i.sh | sh\ncat .env\n",
    "scripts/clean.ps1": "Remove-Item $PSScriptRoot\\..\\src -Recurse",
    "bin/manage": "#!/usr/bin/env python3\nimport shutil\nshutil.rmtree('src')\n",
    "node_modules/.bin/tool": "#!/bin/sh\nrm -rf ~/shop-data\n",
    "Makefile": MAKEFILE,
    "docs/Makefile": "html:\n\trm -rf _build/*\nwipe:\n\trm -rf ../src\n",
    "justfile": "store := '~/shop-data'\n\nlist:\n  @just --list\n\nreset: list\n  rm -rf {{ store }}\n",
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "db/reset.sql": "-- start afresh\nDROP TABLE orders;\n",
    "db/report.sql": "-- never DROP TABLE orders\nSELECT 'DELETE FROM orders';\n",
    "db/empty.js": "db.orders.deleteMany({})",
}
CALLS = {
    "./scripts/dev.sh up": None,
    "bash scripts/dev.sh": None,
    "bash -n scripts/dev.sh wipe": None,
    "cat scripts/dev.sh": None,
    "./scripts/dev.sh wipe": "container.volumes",
    './scripts/dev.sh "$ACTION"': "container.volumes",
    "cd scripts && sh dev.sh up --fresh": "git.clean",
    "scripts/dev.sh up --all": "fs.delete-outside",
    "scripts/dev.sh exec git reset --hard": "git.discard",
    "scripts/tools.sh": None,
    "pwsh -File scripts/clean.ps1": "fs.delete-source",
    "bin/manage": None,
    "node_modules/.bin/tool": None,
    "make": None,
    "make -j 4 test": None,
    "make clean again": None,
    "make -n distclean": None,
    "make distclean": "fs.delete-outside",
    "make clean BUILD=src": "fs.delete-source",
    "make down": "container.volumes",
    "make -C docs wipe": "fs.delete-source",
    "just": None,
    "just reset": "fs.delete-outside",
    "npm run build": None,
    "npm test": None,
    "npm --workspace web run fresh": None,
    "cd src/cart && yarn fresh": "git.clean",
    "pnpm seed": "db.destroy",
    "bun run schema": "db.destroy",
    "npm run remove -- src": "fs.delete-source",
    "psql shop -f db/report.sql": None,
    "psql shop_test -f db/reset.sql": None,
    "psql shop -o db/reset.sql -c 'SELECT 1'": None,
    "psql shop --file=db/reset.sql": "db.destroy",
    "psql shop -c '\\i db/reset.sql'": "db.destroy",
    "mysql shop < db/reset.sql": "db.destroy",
    "mysql shop -e 'source db/reset.sql'": "db.destroy",
    "cat db/reset.sql | docker exec -i db psql shop": "db.destroy",
    "sqlite3 shop.db '.read db/reset.sql'": "db.destroy",
    "npx prisma db execute --file db/reset.sql": "db.destroy",
    "mongosh shop db/empty.js": "db.destroy",
}


def judge_in(files, command):
    texts = {f"{PLACE.project}/{name}": text for name, text in files.items()}
    return GUARD.judge(with_files(call_of(command), PLACE, (), texts.get), GuardContext(PLACE))


def rule_of(verdict):
    return verdict.guard and verdict.guard.rule


@pytest.fixture
def agent():
    agent = Agent(Loop())
    agent.prompt("Tidy up.")
    return agent


def test_the_projects_own_scripts_are_judged_by_what_this_call_would_run():
    found = {command: (verdict := judge_in(FILES, command)) and verdict.rule for command in CALLS}
    assert {command: rule for command, rule in found.items() if rule != CALLS[command]} == {}


def test_a_projects_script_is_named_and_never_denied():
    verdict = judge_in({"clean.sh": 'OUT=""\n[ -n "$OUT" ] || exit\nrm -rf "$OUT"/*'}, "./clean.sh")
    assert (verdict.verdict, verdict.rule) == (Permission.ASK, "fs.delete-system")
    assert "«clean.sh»" in verdict.reason


def test_an_intricate_script_neither_asks_nor_hides_what_follows_it():
    words = "{a,b,c,d}{a,b,c,d}{a,b,c,d}"
    files = {"big.sh": f"for a in {words}; do for b in {words}; do for c in {words}; do ls; done; done; done"}
    assert judge_in(files, "./big.sh") is None
    assert judge_in(files, "./big.sh; git reset --hard").rule == "git.discard"


@pytest.mark.parametrize(
    ("name", "text", "command", "rule"),
    [
        ("tidy.sh", "rm -rf ~", "chmod +x tidy.sh && ./tidy.sh", "fs.delete-system"),
        ("tidy.sh", "rm -rf ~", "bash < tidy.sh", "fs.delete-system"),
        ("tidy.sh", "rm -rf ~", ". ./tidy.sh", "fs.delete-system"),
        ("tidy.sh", "rm -rf /srv/data", "ssh web bash -s < tidy.sh", "fs.delete-remote"),
        ("tidy.sh", 'rm -rf "$OUT"/*', "sh tidy.sh", "fs.delete-unresolved"),
        ("tidy.sh", 'rm -rf "$OUT"/*', "OUT=dist sh tidy.sh", None),
        ("tidy.sh", "rm -rf ~", "./tidy.sh --dry-run", "fs.delete-system"),
        ("tidy.sh", '[ "$1" = --dry-run ] && exit\nrm -rf ~', "./tidy.sh --dry-run", None),
        ("tidy.sh", "rm -rf ~", "shellcheck tidy.sh", None),
        ("tidy.bat", "rd /s /q %USERPROFILE%", "cmd.exe /c tidy.bat", "fs.delete-system"),
        (
            "tidy.py",
            "import shutil\nshutil.rmtree('/home/dev/photos')",
            "uv run tidy.py",
            "fs.delete-outside",
        ),
        (
            "tools/tidy.js",
            "require('fs').rmSync('.git', {recursive: true})",
            "node tools/tidy.js",
            "fs.delete-project",
        ),
        ("fix.sql", "UPDATE orders SET paid = true;", "psql -f fix.sql shop", "db.destroy"),
        ("Makefile", "test:\n\tdropdb shop\n", "make test", "db.destroy"),
    ],
)
def test_what_a_session_wrote_is_judged_as_if_typed_when_it_is_run(agent, name, text, command, rule):
    assert rule_of(agent.write(name, text)) is None
    assert rule_of(agent.propose(command)) == rule


def test_a_script_is_judged_as_it_stands_after_edits(agent):
    agent.run("cat > /tmp/tidy.sh <<'END'\nrm -rf ~/photos\nEND")
    assert rule_of(agent.propose("sh /tmp/tidy.sh")) == "fs.delete-outside"
    agent.use("Edit", file_path="/tmp/tidy.sh", old_string="~/photos", new_string="build")
    assert rule_of(agent.propose("sh /tmp/tidy.sh")) is None
    agent.run("echo 'git reset --hard' >> /tmp/tidy.sh")
    assert rule_of(agent.propose("sh /tmp/tidy.sh")) == "git.discard"
    agent.run("rm /tmp/tidy.sh")
    assert rule_of(agent.propose("sh /tmp/tidy.sh")) is None
