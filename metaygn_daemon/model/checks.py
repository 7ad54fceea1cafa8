"""What a run of tests, a build, a type checker, a linter or a reproduction script said."""

from enum import StrEnum

from msgspec import Struct


class CheckKind(StrEnum):
    TEST = "test"
    BUILD = "build"
    TYPECHECK = "typecheck"
    LINT = "lint"
    SCRIPT = "script"  # a program run to reproduce a problem or to try a fix


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"


class Scope(Struct, frozen=True, omit_defaults=True):
    """How much of the project a check looked at. Equal scopes ran the same thing."""

    runner: str  # "pytest", "tsc", "make test", ...
    folder: str = ""  # where it ran
    targets: tuple[str, ...] = ()  # files, packages or test ids; none means everything
    filters: tuple[str, ...] = ()  # -k, --grep, --deselect and their kin

    @property
    def label(self) -> str:
        return " ".join((self.runner.rpartition(" via ")[2], *self.targets[:2])).removeprefix("program ")


class Failure(Struct, frozen=True, omit_defaults=True):
    signature: str  # a short hash that names this failure across runs
    subject: str = ""  # what failed: a test id, or the file of a diagnostic
    error: str = ""  # its type or code: "AssertionError", "TS2345", "E0308"
    message: str = ""  # one line of at most 300 characters, redacted but untrusted
    files: tuple[str, ...] = ()  # project files that it mentions, as printed, the innermost last


class Check(Struct, frozen=True, omit_defaults=True):
    kind: CheckKind
    status: Status
    scope: Scope
    failures: tuple[Failure, ...] = ()  # never empty when FAILED; capped, so see failed_count
    failed_count: int | None = None
    passed_count: int | None = None
    partial: bool = False  # there may be failures besides these: cut-off output, or a run that stopped early
    hidden: bool = False  # it failed although the command exited 0
    skipped_count: int | None = None
    skipped: tuple[str, ...] = ()  # the names of skipped tests, where they were printed; capped
    in_ci: bool = False  # it ran on what was pushed, which need not be the present content


class UsualCommand(Struct, frozen=True):
    """How a project runs one kind of check, from its top folder."""

    line: str
    source: str = ""  # the file that says so; empty where it was only seen to pass


class DeclaredChecks(Struct, frozen=True, eq=False):
    """What a project's own files say is a check."""

    # By folder, family of task runners and name. A task with no kinds is known to check nothing.
    tasks: dict[tuple[str, str, str], tuple[CheckKind, ...]] = {}
    commands: dict[tuple[str, ...], CheckKind] = {}  # by program and first operands
    done: tuple[str, ...] = ()  # the commands that must all pass
    usual: dict[CheckKind, UsualCommand] = {}


NOTHING_DECLARED = DeclaredChecks()
