"""What linters, type checkers and compilers print: messages with a place, then a count or a verdict."""

import re
from collections.abc import Iterator
from itertools import chain

from metaygn_daemon.checks.findings import RawFailure, crash, diagnostic
from metaygn_daemon.checks.general.trouble import shows_trouble
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.reading import Reading, diagnosed
from metaygn_daemon.model.checks import Status

_FILE = r"((?:[A-Z]:)?[^\s:()\[\]\"']{0,200}(?:\.[A-Za-z]\w{0,9}|file))"
# a.py:1:2: message, a.md:1 message, and a.cs(1,2): message
_PLACE_FIRST = Line(rf" {{0,4}}+(?:\[(\w++)\] )?{_FILE}(?::\d++(?::\d++)?|\(\d++,\d++\))(?::| -)? ++(\S.*)")
# A message, and on one of the next lines its place: after an arrow, in a frame's corner, or in words.
_PLACE_BELOW = Line(
    r"[ │]*+(\S.*)\n(?:[ │]*+\n)?[ │]*+(?:--> |[,╭┌][-─]\[? ?|on (?=\S++ line \d))([^\s:]++)(?::\d| line \d)"
)
# A file's name as a heading, above lines such as "  1:2  error  message".
_UNDER_HEADING = Line(r"(\S++)$| ++\d++:\d++ ++(\S.*)")
_SHELLCHECK = Line(r"In (\S++) line \d++:\n.*\n *+\^[-^]*+ (SC\d++) \(\w++\): (.*)")

_ERROR = re.compile(r"\W{0,3}(?:(?:fatal )?error|fatal)\b|[x×✖✘] |[EF]: ", re.IGNORECASE)
_ADVICE = re.compile(r"\W{0,3}(?:warn(?:ing)?|note|info|hint|help|style|suggestion)\b|[!⚠ℹ] ", re.IGNORECASE)
_CODE = re.compile(r"\b[A-Z]{1,5}\d{3,5}\b|(?<=\[)[a-z][\w/-]{3,60}(?=\])|(?<=\()[a-z][\w/@-]{3,60}(?=\))")
_WARNINGS_FAIL = re.compile(
    r"--(?:deny-warnings|max-warnings[= ]0|error-on-warnings|fail-on-warnings|warnings-as-errors|strict)\b"
    r"|-Werror|-D warnings"
)
_PROBLEM = "error|warning|problem|issue|offen[sc]e|violation|diagnostic|finding|failed|broken"
_COUNT = re.compile(rf"(?<![\w.])(\d{{1,9}}|no) (?:(?!{_PROBLEM}|files?\b|in\b)[a-z()]++ )?({_PROBLEM})s?\b")
_LABELLED_COUNT = re.compile(rf"\b({_PROBLEM})s?(?: found)?: (\d{{1,9}})\b")
_FIXED = re.compile(r"fixed|fixable|corrected|ignored")
_SUCCESS = Line(
    r"(?i:\W{0,6}+(?:success\b|all (?:checks|files) (?:have )?pass|all good|no \w++ warnings or errors)"
    r"|.{0,40}?\b(?:(?:lint|check|build)(?:ing)?\]? (?:passed|succeeded|success|complete)"
    r"|(?:is|are) valid\b|was successful))"
)
_REFUSAL = Line(r"(?:error|Error|ERROR|fatal)(?:\[[\w-]++\])?: (.*)")
_LAST_LINES = 6
_LONGEST_SUMMARY = 120


def read(text: str, command_line: str, *, any_message_fails: bool) -> Reading | None:
    """Warnings alone leave the outcome open, since some tools fail on them and some do not.

    `any_message_fails` is for linters: in a build's output, a place without a severity means little.
    """
    warnings_fail = bool(_WARNINGS_FAIL.search(f"{command_line}\n{text[:400]}"))
    ending = [line for line in text[-2000:].split("\n") if line.strip()][-_LAST_LINES:]
    counts = _counts(ending)
    messages = list(_messages(text))
    errors = [finding for severity, finding in messages if severity == "error"]
    if warnings_fail:
        errors = [finding for _, finding in messages]
    elif any_message_fails and counts.get("error") != 0:
        errors += [finding for severity, finding in messages if not severity]
    only_advice = any(severity == "advice" for severity, _ in messages) or "warning" in counts
    total = counts.get("error", 0 if only_advice else counts.get("problem", 0))
    if warnings_fail:
        total += counts.get("warning", 0)
    if total:
        return diagnosed(errors, total)
    if errors:
        return diagnosed(errors)
    return _read_verdict("\n" + "\n".join(ending), counts)


def _read_verdict(ending: str, counts: dict[str, int]) -> Reading | None:
    if refusal := _REFUSAL.last(ending):
        return Reading(Status.FAILED, (crash("", refusal[1]),), stopped_early=True)
    says_none = counts.get("error", counts.get("problem")) == 0
    if not (says_none or _SUCCESS.first(ending)):
        return None
    verdicts = [line for line in ending.split("\n") if _counts([line]) or _SUCCESS.first("\n" + line)]
    if verdicts and shows_trouble(ending.rpartition(verdicts[-1])[2]):
        return None
    return Reading(Status.PASSED, failed=0, concluded=True, piecemeal=True)


def _counts(lines: list[str]) -> dict[str, int]:
    """Errors, warnings, and problems of no stated severity. What was fixed on the way does not count."""
    counts: dict[str, int] = {}
    for line in map(str.lower, lines):
        if len(line) > _LONGEST_SUMMARY or _FIXED.search(line) or _PLACE_FIRST.first("\n" + line):
            continue
        labelled = [(number, word) for word, number in _LABELLED_COUNT.findall(line)]
        for number, word in labelled or _COUNT.findall(line):
            meaning = word if word in ("error", "warning") else "problem"
            counts[meaning] = 0 if number == "no" else int(number)
    return counts


def _messages(text: str) -> Iterator[tuple[str, RawFailure]]:
    """Each message with its severity: "error", "advice", or "" where it has none."""
    first = ((match[2], f"{match[1] or ''} {match[3]}".strip()) for match in _PLACE_FIRST.all(text))
    below = ((match[2], match[1]) for match in _PLACE_BELOW.all(text))
    for file, message in chain(first, below, _under_headings(text)):
        code = _CODE.search(message)
        yield _severity(message), diagnostic(file, code[0] if code else "", " ".join(message.split()))
    yield from (("", diagnostic(*match.groups())) for match in _SHELLCHECK.all(text))


def _under_headings(text: str) -> Iterator[tuple[str, str]]:
    file = ""
    for match in _UNDER_HEADING.all(text):
        if match[1]:
            file = match[1]
        else:
            yield file, match[2]


def _severity(message: str) -> str:
    if _ERROR.match(message):
        return "error"
    if _ADVICE.match(message) or "[corrected]" in message.lower():
        return "advice"
    return ""
