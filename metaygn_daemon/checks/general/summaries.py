"""The totals that a test runner prints last: "2 specs, 1 failure", "Passed: 2", "1 of 2 tests failed".

A summary line holds counts and little else. The last few of them, close together, are the run's summary.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct

from metaygn_daemon.checks.findings import RawFailure, failed_test
from metaygn_daemon.checks.general.trouble import shows_trouble
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.reading import Reading, counted_run
from metaygn_daemon.model.checks import Status

_MEANINGS = {
    "passed": "passed pass passes passing ok succeeded success successes successful complete",
    "failed": "failed fail fails failing failure failures",
    "errors": "error errors errored undefined ambiguous broken crashed timeout timeouts",
    "skipped": "skipped skip skips pending pendings ignored todo excluded omissions disabled xfail xfailed",
    "total": "total",
    "tests": "test tests spec specs example examples scenario scenarios run runs case cases checks subtests",
    "filler": "and with in of out all ran executed result results summary assertion assertions expectations "
    "step steps feature features suite suites file files time duration finished warn warning warnings",
}
_MEANING = {word: meaning for meaning, words in _MEANINGS.items() for word in words.split()}
_OUTCOMES = ("passed", "failed", "errors", "skipped", "total")
_MOST_OTHER_WORDS = 2
_LONGEST_LINE = 160
_LAST_LINES = 200
_MOST_LINES_AFTER = 40  # such as a table of coverage; any more, and it is something that a test printed
_LARGEST_GAP = 2  # lines, between two lines of one summary

_HAS_COUNT = re.compile(r"\d")
_ONE_TEST = re.compile(r"\s*+(?:[✓✔√]\s++[a-z]|(?:not )?ok \d|\d+\) |[>$] |.*\.\.\. ?ok\b)")
_NUMBERED = re.compile(r"\b(?:test|case|step|check|scenario|example|attempt) #?\d")
_COUNTED_TESTS = re.compile(r"\b\d{1,9} tests? (?:passed|failed|complete)")
_MEASURE = re.compile(r"(?<![\d.])\d++(?:[.:]\d++)*+ ?(?:%|[mµn]?s\b|sec\w*)|(?<![\d.])\d++(?:[.:]\d++)++")
_EXPECTED_FAILURE = re.compile(r"(?:expected|known) fail\w*|failed as expected|unexpected pass\w*")
_PART_OF_WHOLE = re.compile(r"(?<!\d)(\d++) ?(?:/|of|out of) ?(\d++)(?! (?:pass|fail|succ)\w* /)")
_CLAUSE_END = re.compile(r"[,;|()/]| - ")
_TOKEN = re.compile(r"[a-z][a-z0-9]*|(?<![_\d])\d{1,9}")
_ALL_PASSED = Line(
    r"(?i:[\W\d+]{0,20}+(?:all (?:\d+ )?(?:tests?|specs?) (?:have )?(?:passed|successful)|result: pass$"
    r"|ran [1-9]\d* tests?\b.*+\s++(?:ok|passed)\b))"
)
_SOME_FAILED = Line(r"(?i:[\W\d+]{0,20}+(?:some tests failed|result: fail$|failed \((?:failures|errors)=))")
_FAILED_TEST = Line(
    r" *+(?:[✘✖✗×✕] (?:\[fail\]: )?|\[ ++FAILED ++\] |FAIL(?:ED)?:? ++)"
    r"(?!\d)(\w.*?|\".*\")(?: \(\d[^()\n]*+\))?$"
    r"|(\S.*?) (?:\.\.\. FAILED|\| FAIL \|)"
)
_NUMBERED_TEST = Line(r" *+\d+\) (?:(?:Failure|Error):\n)?([^\n\[]*+)")
_NOT_FAILURES = Line(r" *+(?:Pending|Skipped|Warnings):")


class _Summary(Struct):
    first: int  # the index of its first line
    last: int
    counts: dict[str, int]


def read(text: str, *, start_is_cut: bool, needs_counts: bool) -> Reading | None:
    """With `needs_counts`, the text must count its tests: any program can say that all is well."""
    lines = [line for line in text.split("\n")[-_LAST_LINES:] if line.strip()]
    summaries = [summary for summary in _summaries(lines) if _is_of_tests(summary.counts)]
    if needs_counts:
        summaries = [summary for summary in summaries if _names_tests(summary, lines)]
    ending = "\n" + "\n".join(lines[-5:])
    if summaries and len(lines) - summaries[-1].last > _MOST_LINES_AFTER:
        return None
    if summaries and _failed(summaries[-1].counts):
        return _reading(summaries[-1].counts, text)
    if not needs_counts and _SOME_FAILED.first(ending):
        return Reading(Status.FAILED, tuple(_findings(text)), concluded=True, stopped_early=True)
    if any(_failed(summary.counts) for summary in summaries):
        return None  # an earlier run of the same task, or something that a test printed
    if summaries:
        return _passing(summaries[-1], lines, start_is_cut=start_is_cut)
    all_passed = None if needs_counts else _ALL_PASSED.last(ending)
    if all_passed and not shows_trouble(ending[all_passed.end() :]):
        return Reading(Status.PASSED, concluded=True, piecemeal=True)
    return None


def _passing(summary: _Summary, lines: list[str], *, start_is_cut: bool) -> Reading | None:
    counts = summary.counts
    if shows_trouble("\n" + "\n".join(lines[summary.last + 1 :])):
        return None
    if start_is_cut and summary.first == 0 and "failed" not in counts:
        return None  # the line above may have counted failures
    if not _passed(counts):
        return Reading(Status.UNKNOWN, (), 0, 0, concluded=True, skipped=counts.get("skipped"))
    own_lines = lines[summary.first : summary.last + 1]
    with_failures = (line.replace("0", "1") for line in own_lines if "failed" in _counts(line))
    return Reading(
        Status.PASSED,
        failed=0,
        passed=_passed(counts),
        concluded=True,
        piecemeal=True,
        skipped=counts.get("skipped", 0),
        failure_lines=tuple(with_failures),
    )


def _reading(counts: dict[str, int], text: str) -> Reading:
    return counted_run(_findings(text), _failed(counts), _passed(counts), skipped=counts.get("skipped", 0))


def _summaries(lines: list[str]) -> list[_Summary]:
    summaries: list[_Summary] = []
    for index, line in enumerate(lines):
        counts = _counts(line)
        if not counts:
            continue
        if not summaries or index - summaries[-1].last > _LARGEST_GAP:
            summaries.append(_Summary(index, index, {}))
        summary = summaries[-1]
        summary.last = index
        # Lines may count the same run in other units: features, scenarios and steps.
        for meaning, count in counts.items():
            summary.counts[meaning] = max(count, summary.counts.get(meaning, 0))
    return summaries


def _counts(line: str) -> dict[str, int]:
    """What a line counts, by meaning. Empty for a line that is not a summary."""
    if len(line) > _LONGEST_LINE or not _HAS_COUNT.search(line):
        return {}
    line = line.lower()
    if _ONE_TEST.match(line) or _NUMBERED.search(line):
        return {}
    line = _EXPECTED_FAILURE.sub("xfail", _MEASURE.sub(" ", line))
    other_words = [word for word in _TOKEN.findall(line) if not word.isdigit() and word not in _MEANING]
    if len(other_words) > _MOST_OTHER_WORDS:
        return {}
    counts: dict[str, int] = {}
    if share := _PART_OF_WHOLE.search(line):
        line = f"{line[: share.end(1)]}{line[share.end() :]}, {share[2]} total"
    for clause in _CLAUSE_END.split(line):
        for meaning, count in _pairs(clause):
            counts[meaning] = counts.get(meaning, 0) + count
    return {} if counts.keys() == {"total"} and share else counts


def _pairs(clause: str) -> Iterator[tuple[str, int]]:
    """Each count with its meaning. The clause's last word tells whether words follow their numbers."""
    words = _TOKEN.findall(clause)
    tokens = [_MEANING.get(word, word) for word in words]
    wanted = _OUTCOMES if any(token in _OUTCOMES for token in tokens) else ("tests",)
    if wanted is _OUTCOMES and "tests" in tokens and sum(token.isdigit() for token in tokens) > 1:
        yield from (
            (label, int(number)) for number, label in pairwise(tokens) if _counts_tests(number, label)
        )
    tokens = [token for token in tokens if token in wanted or token.isdigit()]
    if tokens and not tokens[-1].isdigit():
        tokens.reverse()
    for label, number in pairwise(tokens):
        if number.isdigit() and not label.isdigit():
            yield label, int(number)


def _counts_tests(number: str, label: str) -> bool:
    return number.isdigit() and label == "tests"


def _is_of_tests(counts: dict[str, int]) -> bool:
    return "passed" in counts or "failed" in counts or counts.get("tests") == 0


def _names_tests(summary: _Summary, lines: list[str]) -> bool:
    text = " ".join(lines[summary.first : summary.last + 1]).lower()
    if len(summary.counts) == 1:
        return bool(_COUNTED_TESTS.search(text))
    return any(word == "passed" or _MEANING.get(word) == "tests" for word in _TOKEN.findall(text))


def _failed(counts: dict[str, int]) -> int:
    stated = counts.get("failed", 0) + counts.get("errors", 0)
    if "failed" in counts or not {"passed", "total"} <= counts.keys():
        return stated
    return max(stated, counts["total"] - counts["passed"] - counts.get("skipped", 0))


def _passed(counts: dict[str, int]) -> int:
    if "passed" in counts:
        return counts["passed"]
    total = counts.get("total") or counts.get("tests", 0)
    return max(total - _failed(counts) - counts.get("skipped", 0), 0)


def _findings(text: str) -> Iterator[RawFailure]:
    """The names of failed tests, where they are numbered or marked in one of the usual ways."""
    others = _NOT_FAILURES.first(text)
    listing = text[: others.start()] if others else text
    numbered = [match[1] for match in _NUMBERED_TEST.all(listing)]
    marked = (match[1] or match[2] for match in _FAILED_TEST.all(text))
    for name in numbered or marked:
        yield failed_test(name.partition(" # ")[0].strip('": '))
