"""Which command lines are checks, and of what."""

import pytest

from metaygn_daemon.checks.commands import check_kinds
from metaygn_daemon.shell import analyse
from tests.checks.recordings import PLACE, checks_of

EDIT = "s = open('a.py').read()\nassert 'x' in s\nopen('a.py', 'w').write(s.replace('x', 'y'))"
KINDS = {
    "test": [
        "pytest",
        "cd api && PYTHONPATH=. timeout 60 .venv/bin/python3.12 -W error -m pytest -q 2>&1 | tail",
        "uv run --with hypothesis pytest",
        "coverage run -m pytest",
        "python -u manage.py test shop",
        "python tests/runtests.py --parallel 1 auth",
        "bin/test core",
        "bash scripts/test.sh",
        "npx -y vitest@3 run",
        "pnpm --filter web exec vitest run",
        "yarn jest",
        "node node_modules/.bin/jest",
        "node --import tsx --test",
        "npm t",
        "npm test -- --watchAll=false",
        "yarn workspace web test:unit",
        "mise run test:ci",
        "cargo +nightly test",
        "./gradlew :app:test",
        "bundle exec rspec",
        "php vendor/bin/phpunit",
        "docker compose exec web pytest",
        "make -C api -j 4 check",
        "tox -e py311",
        "npx ava",
        "python -m doctest calc.py",
        "./ci/unit-tests",
        "gleam test",
        "pixi run test",
        "xcodebuild -scheme Shop test",
    ],
    "build": [
        "make",
        "go build ./...",
        "cargo check",
        "go test -c ./pay",
        "npm run build",
        "cmake --build out",
        "mvn -q package",
    ],
    "typecheck": ["pnpm tsc --noEmit", "python -m mypy .", "npm run type-check", "pnpm check-types"],
    "lint": [
        "ruff format . --check",
        "npx eslint .",
        "go vet ./...",
        "npm run format:check",
        "pre-commit run -a",
        "tox -e lint",
        "hadolint Dockerfile",
        "pnpm oxlint",
        "buf lint",
        "taplo fmt --check",
        "python manage.py makemigrations --check",
    ],
    "script": [
        "python repro.py",
        "node x.js",
        "go run ./cmd",
        "cargo run -- --input a",
        "./build/app",
        "python -m shop.cli",
        "python -c 'from calc import add; print(add(1, 2))'",
        "python - <<'EOF'\nimport calc\nassert calc.add(1, 2) == 3\nEOF",
        "node -e \"require('./calc').add(1, 2)\"",
    ],
    "lint test": ["make lint test", "ruff check && pytest"],
    "": [
        "cat pytest.log",
        "grep -rn pytest .",
        "echo pytest",
        "git commit -m 'npm test'",
        "test -f a",
        "/usr/bin/test -f a",
        "pytest --version",
        "pytest --help",
        "pytest --fixtures",
        "pytest --collect-only -q",
        "go test -list .",
        "python -m pip install pytest",
        "pnpm add -D vitest",
        "npm ci",
        "npm run dev",
        "npm run test:watch",
        "make clean",
        "make -n test",
        "ruff format .",
        "python setup.py install",
        "python manage.py runserver",
        "python manage.py makemigrations",
        "python tools/seed.py",
        "createdb test",
        "mkdir test",
        "yamllint --version",
        "gofmt -l -w .",
        "python -m http.server",
        "python -c 'print(open(\"a.py\").read())'",
        "python -c 'import django; print(django.__version__)'",
        "curl -s localhost | python -c 'import json, sys; print(json.load(sys.stdin))'",
        f"python - <<'EOF'\n{EDIT}\nEOF",
        f"cat > e.py <<'EOF'\n{EDIT}\nEOF\npython e.py",
    ],
}


@pytest.mark.parametrize(
    ("command", "kinds"), [(each, kinds) for kinds, commands in KINDS.items() for each in commands]
)
def test_kinds_of_check(command, kinds):
    assert check_kinds(analyse(command, PLACE)) == set(kinds.split())


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("pytest tests/", "python -m pytest -vv --tb short -p no:cacheprovider -n 4 ./tests | tail -5"),
        ("pytest -k add a.py b.py", "pytest b.py a.py -kadd"),
        ("go test -run TestAdd ./calc", "go test -v -count 1 -timeout 30s ./calc/ -run=TestAdd"),
        ("cd web && npm test", "npm --prefix web test"),
        ("npx vitest src", "pnpm vitest run --reporter verbose src"),
    ],
)
def test_spelling_and_verbosity_do_not_change_the_scope(one, other):
    assert checks_of(one)[0].scope == checks_of(other)[0].scope
