"""Task runners and build systems, where the name of a task tells what kind of check it is."""

import posixpath
import re
from collections.abc import Sequence
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from metaygn_daemon.checks.arguments import PACKAGE, VARIANT, Options
from metaygn_daemon.checks.findings import base_name
from metaygn_daemon.checks.invocation import Invocation
from metaygn_daemon.model.checks import CheckKind, DeclaredChecks
from metaygn_daemon.shell.script import Command

_KINDS = {
    CheckKind.TYPECHECK: "typecheck typechecks typing types type tsc mypy pyright",
    CheckKind.LINT: "lint lints eslint clippy vet ruff flake8 checkstyle precommit",
    CheckKind.TEST: "test tests spec specs e2e unit unittest integration coverage cov pytest jest vitest",
    CheckKind.BUILD: "build compile assemble",
}
_KIND_OF_WORD = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_UMBRELLAS = frozenset({"check", "checks", "ci", "verify", "validate"})
_CHORE_WORDS = (
    "watch dev serve start stop clean install setup prepare init generate gen deploy publish release upload "
    "download ui open seed migrate reset create update"
)
_CHORES = frozenset(_CHORE_WORDS.split())
# Words that leave a task the whole of its kind, as in `test:ci`.
_WHOLE = frozenset({"all", "run", "once", "race", "verbose", "fix"}) | _UMBRELLAS
_APART = frozenset({"e2e", "integration"})
_WORD = re.compile(r"[A-Za-z][a-z0-9]*")
_TASK_FILE = re.compile(
    r"(?:^|/)(?:(?:run[-_]?)?(tests|lint|typecheck)\.(?:sh|bash)|(?:run[-_]?)?(test|build|check|ci)\.(?:sh"
    r"|bash)"
    r"|run[-_]?(tests?)(?:\.py)?|(?:bin|scripts?)/(?:doc)?(test|lint|check|ci))$"
)

# What a task hands on to the test runner behind it.
_HANDED_ON = Options(
    plain="--settings= --parallel= --verbosity= --reporter= --timeout= --tb= --pool= "
    "--maxWorkers= --seed= -n=",
    name="-k= -t= -run= --grep= -g= --testNamePattern= --test-name-pattern= -Dtest= --tests=",
    narrowing="--filter= -F= --workspace= -w= --project= --projects= -m= --tag= --exclude-tag= --shard= -pl= "
    "--changed --onlyChanged --lf -x= -DskipTests --testPathPattern=",
    variant="--config= -P= -e=",
    fail_fast="--bail --failfast --maxfail=",
    no_check="--watch --watchAll --dry-run --list --collect-only --listTests",
    verbs="run --run",
)
_FOLDER_OPTIONS = frozenset({"-C", "--directory", "--prefix", "--dir", "--cwd", "--cd"})
_SELECTORS = frozenset({"--filter", "-F", "--workspace", "-w", "workspace", "-pl", "--projects", "-x"})
_SKIPPED_WITH_VALUE = frozenset({"-f", "--file", "-j", "--jobs", "-c", "--concurrency", "-T", "-s", "-P"})
_QUIETING = frozenset({"-s", "--silent", "-q", "--quiet", "--reporter=silent", "-i", "--no-bail"})
_NOT_RUN = frozenset({"--help", "-h", "--version", "--dry-run", "--just-print", "--list", "-l"})


class _Runner(Struct, frozen=True):
    verbs: tuple[str, ...] = ()  # words that may stand before the task's name
    several: bool = False  # every word is a task, as in `make lint test`
    own: dict[str, CheckKind] = {}  # tasks with a fixed meaning; "" is the one that runs by default
    not_run: tuple[str, ...] = ()  # its own options that only show what would run
    commands: tuple[str, ...] = ()  # its own, which are tasks only after a verb: `npm ci` installs
    flags: tuple[str, ...] = ()  # options that other runners give a value or hand on, and it does not
    family: str = ""  # the runners that share its file of tasks
    failure_line: str = ""  # see Invocation
    task_option: str = ""  # names the tasks, where no operand does


_NODE = _Runner(
    ("run", "run-script", "workspaces", "foreach"),
    own={"t": CheckKind.TEST, "check": CheckKind.LINT},
    family="npm",
)
_MAKE = _Runner(several=True, own={"": CheckKind.BUILD, "all": CheckKind.BUILD})
_MAVEN = _Runner(several=True, own=dict.fromkeys(("package", "install"), CheckKind.BUILD))
_RUNNERS = {
    "yarn": _NODE,
    "bun": replace(_NODE, failure_line='error: script "a" exited with code 1'),
    "npm": replace(_NODE, commands=("ci",)),
    "pnpm": replace(_NODE, commands=("ci",), flags=("-w",), failure_line=" ELIFECYCLE  Command failed."),
    "ninja": replace(_MAKE, failure_line="ninja: build stopped: subcommand failed."),
    **dict.fromkeys(
        ("make", "gmake"),
        replace(
            _MAKE, not_run=("-n",), flags=("-e", "-k"), family="make", failure_line="make: *** [a] Error 1"
        ),
    ),
    "just": _Runner(family="just", failure_line="error: Recipe `a` failed on line 1 with exit code 1"),
    "mise": _Runner(("run", "r"), family="mise"),
    "tox": _Runner(("run",), own={"": CheckKind.TEST}, family="tox", task_option="-e"),
    **dict.fromkeys(("mvn", "mvnw"), _MAVEN),
    **dict.fromkeys(("gradle", "gradlew", "task", "mage", "sbt"), _Runner(several=True)),
    **dict.fromkeys(("turbo", "nx", "lerna"), _Runner(("run", "run-many", "affected"), several=True)),
    **dict.fromkeys(("composer", "hatch", "pixi", "poe", "invoke"), _Runner(("run", "r"))),
    **dict.fromkeys(("deno", "mix", "rails", "flutter", "dart", "zig", "meson"), _Runner(("task",))),
    **dict.fromkeys(("vite", "next", "astro", "ng"), _Runner()),
    "nox": _Runner(own={"": CheckKind.TEST}, task_option="-s"),
    "rake": _Runner(own={"": CheckKind.TEST}),
    **dict.fromkeys(("pre-commit", "prek", "lefthook"), _Runner(own={"run": CheckKind.LINT})),
}
NODE_RUNNERS = frozenset({"npm", "pnpm", "yarn", "bun", "turbo", "nx", "lerna"})
TASK_RUNNERS = frozenset({*_RUNNERS, "cmake"})


def task_run(command: Command, words: Sequence[str], declared: DeclaredChecks) -> Invocation | None:
    program = {"mvnw": "mvn", "gradlew": "gradle"}.get(words[0], words[0])
    if program == "cmake":
        return _invocation(command, "cmake build", [CheckKind.BUILD], ()) if "--build" in words else None
    runner = _RUNNERS[program]
    if not _NOT_RUN.union(runner.not_run).isdisjoint(words):
        return None
    if len(words) > 1 and words[1] in runner.commands:
        return None
    names, rest, folder, selectors = _split(runner, words[1:])
    place = "" if selectors else posixpath.normpath(posixpath.join(command.cwd or "", folder))
    kinds = {name: found for name in names or [""] if (found := _kinds_of(name, runner, place, declared))}
    if not kinds:
        return None
    if runner.task_option in rest[:-1]:
        chosen = rest[rest.index(runner.task_option) + 1]
        kinds = {name: _kinds_of(chosen, runner, place, declared) or kinds[name] for name in kinds}
    for name in kinds:
        selectors += _selector_of(name)
    title = " ".join([program, *("test" if name == "t" else name for name in kinds)]).strip()
    invocation = _invocation(command, title, list(chain(*kinds.values())), rest, folder, selectors)
    if invocation and _QUIETING.isdisjoint(words):
        return replace(invocation, failure_line=runner.failure_line)
    return invocation


def _kinds_of(name: str, runner: _Runner, folder: str, declared: DeclaredChecks) -> tuple[CheckKind, ...]:
    """What the project says that a task runs, or else what its name suggests."""
    if (kinds := declared.tasks.get((folder, runner.family, name))) is not None:
        return kinds
    kind = runner.own.get(name) or kind_of_task(name)
    return (kind,) if kind else ()


def kind_of_file(path: str) -> CheckKind | None:
    """The kind of check that a project's own script runs, going by a name such as `bin/test`."""
    match = _TASK_FILE.search(path[-60:]) if "/" in path or "." in path else None
    if not match or path.startswith(("/bin/", "/usr/")):
        return None
    return kind_of_task(match[match.lastindex or 0])


def task_script(command: Command, argv: Sequence[str], kind: CheckKind) -> Invocation | None:
    name = base_name(argv[0])
    return _invocation(command, name if "." in name else "/".join(argv[0].split("/")[-2:]), [kind], argv[1:])


def named_task(command: Command, runner: str, kind: CheckKind, handed_on: Sequence[str]) -> Invocation | None:
    return _invocation(command, runner, [kind], handed_on)


def _invocation(
    command: Command,
    runner: str,
    kinds: list[CheckKind],
    handed_on: Sequence[str],
    folder: str = "",
    selectors: Sequence[str] = (),
) -> Invocation | None:
    arguments = _HANDED_ON.parse(handed_on)
    if arguments is None:
        return None
    arguments = replace(arguments, folder=folder, filters=tuple(sorted({*arguments.filters, *selectors})))
    return Invocation(command, runner, tuple(dict.fromkeys(kinds)), arguments)


def _split(runner: _Runner, arguments: Sequence[str]) -> tuple[list[str], list[str], str, list[str]]:
    """The tasks' names, the words handed on to them, their folder, and what narrows them."""
    names: list[str] = []
    rest: list[str] = []
    folder, selectors = "", []
    words = iter(arguments)
    for word in words:
        option, equals, value = word.partition("=")
        if word == "--":
            rest += words
        elif option in _FOLDER_OPTIONS:
            folder = value if equals else next(words, "")
        elif option in _SELECTORS and option not in runner.flags:
            selectors.append(f"{PACKAGE}{value if equals else next(words, '')}")
        elif option in ("--tests", "-e", "-k", runner.task_option) and option not in runner.flags:
            rest += [word] if equals else [word, next(words, "")]
        elif names and not runner.several:
            rest.append(word)
        elif word in _SKIPPED_WITH_VALUE:
            next(words, "")
        elif word.startswith("-D"):
            rest.append(word)
        elif not word.startswith("-") and equals:
            selectors.append(word)  # a variable, as in `make test PKG=./api`
        elif not word.startswith("-") and word not in runner.verbs:
            names.append(word)
    return names, rest, folder, selectors


def is_chore(name: str) -> bool:
    return not _CHORES.isdisjoint(words_of(name))


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[:80])]


def kind_of_task(name: str) -> CheckKind | None:
    words = words_of(name)
    if not _CHORES.isdisjoint(words) or "/" in name or "." in name:
        return None
    if words[:1] in (["build"], ["compile"]):
        return CheckKind.BUILD
    named = {_KIND_OF_WORD[word] for word in words if word in _KIND_OF_WORD}
    if any(word.endswith("lint") for word in words):
        named.add(CheckKind.LINT)
    if named:
        return next(kind for kind in _KINDS if kind in named)
    if _UMBRELLAS.isdisjoint(words):
        return None
    return CheckKind.TEST if _WHOLE.issuperset(words) else CheckKind.LINT  # as in `format:check`


def _selector_of(name: str) -> list[str]:
    """`test:ci` is the whole suite, `test:api` a part of it, and `test:e2e` another suite."""
    words = words_of(name)
    if not _APART.isdisjoint(words):
        return [f"{VARIANT}task {name}"]
    is_whole = len(words) < 2 or (
        all(word in _WHOLE or word in _KIND_OF_WORD for word in words) and "unit" not in words
    )
    return [] if is_whole else [f"task {name}"]
