"""Python's unittest, and Django's runner on top of it."""

from collections.abc import Iterator

from metaygn_daemon.checks import name_filters
from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import ASSERTION, RawFailure, steady
from metaygn_daemon.checks.lines import Line, tally_labelled
from metaygn_daemon.checks.readers.exceptions import python_exception
from metaygn_daemon.checks.reading import Reading, Targets, Tool, counted_run, unfinished_run
from metaygn_daemon.model.checks import CheckKind, Status

_RAN = Line(r"Ran (\d{1,9}) tests? in \d")
_VERDICT = Line(r"(?:OK|FAILED(?= \()|NO TESTS RAN)(?: \(((?:[a-z ]++=\d+(?:, )?)++)\))?$")
_HEADING = Line(r"(FAIL|ERROR|UNEXPECTED SUCCESS): (\S++) \(([\w.]++)\).*")
_SECTION_END = Line(r"={70}|Ran \d+ test|Stdout:|Stderr:")
_VERBOSE = Line(r"(\w++) \(([\w.]++)\)(?:\n.*)? \.\.\. (?:FAIL|ERROR)$")


def read(text: str) -> Reading | None:
    ran = [int(match[1]) for match in _RAN.all(text)]
    verdicts = [match[1] or "" for match in _VERDICT.all(text)]
    counts = tally_labelled(verdict.replace("expected failures", "expected") for verdict in verdicts)
    failed = counts["failures"] + counts["errors"] + counts["successes"]
    if failed or (ran and (verdicts or not sum(ran))):
        stopped = "_FailedTest" in text or "setUpClass (" in text
        passed = max(sum(ran) - failed - counts["skipped"], 0)
        return counted_run(_findings(text), failed, passed, skipped=counts["skipped"], stopped_early=stopped)
    if verdicts and "Destroying test database" in text:  # a short tail of Django's output
        return Reading(Status.PASSED, concluded=True)
    return unfinished_run(_findings(text))


def _findings(text: str) -> Iterator[RawFailure]:
    for heading, body in _HEADING.sections(text, _SECTION_END):
        error, message = python_exception(body)
        if "_FailedTest" in heading[3] or "ModuleImportFailure" in heading[3]:
            if not error:
                error, message = "ImportError", body.strip("-\n").partition("\n")[0]
            yield RawFailure(f"{heading[2]} {steady(message)}", heading[2], error, message, "", body, False)
        else:
            test = _test_id(heading[2], heading[3])
            yield RawFailure(
                test, test, error or (ASSERTION if heading[1] == "FAIL" else ""), message, "", body, False
            )
    if " ... " in text:
        for match in _VERBOSE.all(text):
            test = _test_id(match[1], match[2])
            yield RawFailure(test, test)


def _test_id(method: str, case: str) -> str:
    """Python 3.11 began to repeat the method after its class. A failed fixture is its whole class's."""
    return (
        case
        if case.endswith("." + method) or method.startswith(("setUp", "tearDown"))
        else f"{case}.{method}"
    )


TOOL = Tool(
    "unittest",
    CheckKind.TEST,
    ("unittest", "manage.py test", "django-admin test", "django test", "nose2", "nosetests"),
    read,
    marks=("\nRan ", "\nFAIL", "\nERROR: ", "\nOK", " ... "),
    options=Options(
        plain="--settings= --parallel= --verbosity= -t= --top-level-directory= --pythonpath=",
        target="-s= --start-directory=",
        name="-k=",
        narrowing="-p= --pattern= --tag= --exclude-tag=",
        fail_fast="-f --failfast",
        verbs="discover",
    ),
    last_line=_VERDICT,
    targets=Targets.MODULES,
    name_filter=name_filters.wildcards,
    failure_lines=("FAILED (failures=1)",),
    skip_line=Line(r"\w++ \(([\w.]++)\)(?:\n.*)? \.\.\. skipped\b"),
)
