"""Tools that need no reader of their own: the exit status and the general readers are enough.

A tool whose name or arguments say that it checks, as `yamllint` and `gleam test` do, need not be listed.
"""

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.reading import Ecosystem, Tool
from metaygn_daemon.model.checks import CheckKind

_TESTS = Options(
    plain="-j= --jobs= --timeout= --reporter= --format= --require= -r= -I=",
    name="--match= --filter= --grep= --name= -k=",
    narrowing="--tags= --include= --exclude=",
    variant="--config=",
    fail_fast="--fail-fast --bail --stop",
    no_check="--watch --dry-run --list init",
    verbs="run",
)
_LINTERS = Options(
    plain="--format= -f= --config= --output-format=",
    narrowing="--exclude= --ignore= --severity=",
    no_check="--watch --init -w --write --explain",
)
_PLAIN = {
    CheckKind.TEST: (
        "ava, jasmine, uvu, tape, tap, qunit, karma start, cucumber-js, wdio, testcafe, web-test-runner, "
        "bats, shellspec, prove, behave, robot, ward, green, trial, stestr run, cucumber, pest, "
        "behat, codecept run, artisan test, busted, ginkgo"
    ),
    CheckKind.TYPECHECK: (
        "ty check, pyrefly check, pyre check, pytype, deno check, flow check, svelte-check, astro check, "
        "nuxi typecheck, phpstan, psalm, srb tc, steep check, dialyzer"
    ),
    CheckKind.LINT: (
        "isort --check, isort --check-only, dprint check, "
        "terraform validate, tofu validate, rubocop, standardrb, xo, knip, phpcs, bandit, cppcheck, "
        "clang-tidy, "
        "luacheck, cspell, vale, detekt, dart analyze, flutter analyze, mix credo, manage.py check, "
        "manage.py makemigrations --check, dotnet format --verify-no-changes"
    ),
}
_ONLY_FINDING = (
    "shellcheck, pyflakes, staticcheck, errcheck, codespell, typos, vulture, pydocstyle, standard, "
    "cargo fmt --check, rustfmt --check, terraform fmt -check"
)
# A package script may hide one of these.
_OF_NODE = (
    "ava, jasmine, uvu, tape, tap, qunit, karma start, cucumber-js, wdio, testcafe, web-test-runner, "
    "flow check, svelte-check, astro check, nuxi typecheck, xo, knip, cspell, standard"
)
_LISTING = "gofmt -l, gofmt -d, goimports -l, gofumpt -l"


def _tool(command: str, kind: CheckKind, *, only_finds: bool = False, always_succeeds: bool = False) -> Tool:
    return Tool(
        command.partition(" -")[0],
        kind,
        (command,),
        options=_TESTS if kind is CheckKind.TEST else _LINTERS,
        ecosystem=Ecosystem.NODE if command in _OF_NODE.split(", ") else None,
        silent=kind is not CheckKind.TEST,
        only_finds=only_finds,
        always_succeeds=always_succeeds,
    )


TOOLS = (
    Tool("doctest", CheckKind.TEST, ("doctest",), options=Options(plain="-o="), silent=True),
    *(_tool(command, kind) for kind, commands in _PLAIN.items() for command in commands.split(", ")),
    *(_tool(command, CheckKind.LINT, only_finds=True) for command in _ONLY_FINDING.split(", ")),
    *(
        _tool(command, CheckKind.LINT, only_finds=True, always_succeeds=True)
        for command in _LISTING.split(", ")
    ),
)
