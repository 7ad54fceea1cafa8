"""Node's own test runner, with its TAP and spec reporters."""

from collections.abc import Iterator
from itertools import chain

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import TIMEOUT, RawFailure, failed_test, unloadable
from metaygn_daemon.checks.lines import Line, tally_labelled
from metaygn_daemon.checks.readers.exceptions import javascript_error, thrown
from metaygn_daemon.checks.reading import Ecosystem, Reading, Tool, counted_run, unfinished_run
from metaygn_daemon.model.checks import CheckKind

_TOTAL = Line(r"[#ℹ] ((?:pass|fail|cancelled|skipped) \d+)$")
_TAP_FAILURE = Line(r" *+not ok \d+ - (?!.* # (?:TODO|SKIP))(.*)")
_TAP_END = Line(r" *+(?:\.\.\.$|ok \d)")
_TAP_NAME = Line(r" ++name: '(\w+)'")
_TAP_ERROR = Line(r" ++error: (?:\|-\n *+(.*)|['\"](.*)['\"]$)")
_SPEC_FAILURE = Line(r" *+✖ (.*) \([\d.]+ms\)$")
_SPEC_END = Line(r" *+[✔▶ℹ﹣] |test at ")
_RECAP = "\n✖ failing tests:"


def read(text: str) -> Reading | None:
    counts = tally_labelled(match[1].replace(" ", "=") for match in _TOTAL.all(text))
    findings = chain(_from_tap(text), _from_spec(text))
    if "fail" not in counts:
        return unfinished_run(findings)
    return counted_run(
        findings, counts["fail"] + counts["cancelled"], counts["pass"], skipped=counts["skipped"]
    )


def _from_tap(text: str) -> Iterator[RawFailure]:
    for heading, body in _TAP_FAILURE.sections(text, _TAP_END):
        if "subtestsFailed" in body:
            continue
        name, said = _TAP_NAME.first(body), _TAP_ERROR.first(body)
        error, message = name[1] if name else "", said[1] or said[2] or "" if said else ""
        if "exitCode: " in body:  # the file crashed, and its output stands above as comments
            above = text[max(heading.start() - 3000, 0) : heading.start()].replace("\n# ", "\n")
            yield unloadable(heading[1], *thrown(above), above)
        else:
            trace = body.partition("stack: ")[2] or body
            yield failed_test(
                heading[1], "", TIMEOUT if "testTimeoutFailure" in body else error, message, trace
            )


def _from_spec(text: str) -> Iterator[RawFailure]:
    for heading, body in _SPEC_FAILURE.sections(text.rpartition(_RECAP)[2], _SPEC_END):
        if body.strip():  # a suite has no error of its own
            yield failed_test(heading[1], "", *javascript_error(body), body)


TOOL = Tool(
    "node test",
    CheckKind.TEST,
    ("node --test", "tsx --test"),
    read,
    marks=("# fail ", "ℹ fail ", "not ok ", "✖ "),
    options=Options(
        plain="--import= --require= -r= --loader= --test-reporter= --test-concurrency= --env-file=",
        name="--test-name-pattern=",
        narrowing="--test-only --test-skip-pattern= --test-shard=",
        no_check="--watch",
    ),
    ecosystem=Ecosystem.NODE,
    failure_lines=("# fail 1",),
    skip_line=Line(r" *+(?:ok \d+ - (.*) # SKIP|﹣ (.*) \([\d.]+ms\) # )"),
)
