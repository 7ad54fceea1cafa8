"""A review in words, for a terminal or a pull request."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from metaygn_daemon.cli import proof_text
from metaygn_daemon.cli.output import show
from metaygn_daemon.model.claims import Support
from metaygn_daemon.model.text import one_line
from metaygn_daemon.model.trust import Trust
from metaygn_daemon.reports.review import CheckRun, Review, ShownFinding, StillFailing

MOST_FILES = 30
LINE_CHARACTERS = 200
_VERDICT_COLOURS = {
    Trust.PROVEN: "green",
    Trust.UNPROVEN: "yellow",
    Trust.FAILING: "red",
    Trust.TAMPERED: "red",
}
_COLOURS = {
    **dict.fromkeys(("passed", "supported", "proven", "fixed"), "green"),
    **dict.fromkeys(("failed", "fails", "tampering", "refuted", "failing", "broken"), "red"),
    **dict.fromkeys(("stale", "disclosure", "unread", "approved"), "yellow"),
}
_QUOTED = re.compile(r"«([^«»]*)»")


class Row(NamedTuple):
    mark: str  # one word of ours
    subject: str  # untrusted
    remark: str = ""  # our words, with what others wrote in «»


def print_review(review: Review) -> None:
    show(
        f"{review.verdict.capitalize()}. {review.reason}", fg=_VERDICT_COLOURS.get(review.verdict), bold=True
    )
    if review.session_id:
        show(f"Session {one_line(review.session_id, 80)}")
    if review.note:
        show(review.note)
    for title, rows in _sections(review):
        show(f"\n{title}", bold=True)
        for row in rows:
            show(f"  {row.mark:<10} ", fg=_COLOURS.get(row.mark), nl=False)
            show(f"{one_line(row.subject, LINE_CHARACTERS)}  {row.remark}".strip())


def markdown(review: Review) -> str:
    lines = [f"### MetaYGN: {review.verdict}", "", _with_code(review.reason)]
    if review.note:
        lines += ["", _code(review.note)]
    for title, rows in _sections(review):
        lines += ["", f"**{title}**", ""]
        lines += [f"- {row.mark} {_code(row.subject)} {_with_code(row.remark)}".rstrip() for row in rows]
    return "\n".join(lines)


def _sections(review: Review) -> Iterator[tuple[str, list[Row]]]:
    files = [Row(file.status, file.path) for file in review.files[:MOST_FILES]]
    if len(review.files) > MOST_FILES:
        files.append(Row("and", "", f"{len(review.files) - MOST_FILES:,} more, which --json lists"))
    sections = {
        "Files": files,
        "Checks": [_check(check) for check in review.checks],
        "Proof": _proof(review),
        "Still failing": [_failure(failure) for failure in review.failing],
        "Findings": [_finding(finding) for finding in review.findings],
        "Claims": [
            Row(claim.support, claim.sentence, _evidence(claim.support, claim.evidence))
            for claim in review.claims
        ],
        "Calls that the guard stopped": [
            Row("approved" if call.ran else "stopped", call.call, f"(«{call.rule}»)")
            for call in review.stopped
        ],
    }
    return ((title, rows) for title, rows in sections.items() if rows)


def _check(check: CheckRun) -> Row:
    if not check.current:
        return Row("stale", check.command, f"({check.kind}: {check.status} on other code)")
    if check.passed:
        return Row(check.status, check.command, f"({check.kind}, {check.passed:,} passed)")
    return Row(check.status, check.command, f"({check.kind})")


def _proof(review: Review) -> list[Row]:
    proof = review.proof
    if proof is None:
        return []
    if not review.proof_is_current:
        return [Row("stale", "", f"It was {proof.result} on other code. `metaygn prove` runs it again.")]
    return [Row(proof.result, "", proof.reason), *(Row(*row) for row in proof_text.test_rows(proof))]


def _failure(failure: StillFailing) -> Row:
    remark = _quoted(failure.message)
    if failure.failed_before:
        remark += " (it failed before the work too)"
    return Row("fails" if failure.current else "not re-run", failure.subject or failure.kind, remark)


def _finding(finding: ShownFinding) -> Row:
    place = finding.path or "a command"
    if finding.line:
        place += f":{finding.line}"
    return Row(finding.level, place, f"{finding.what}: {_quoted(finding.text)}")


def _evidence(support: Support, clause: str) -> str:
    return f"({clause})" if support is Support.SUPPORTED else f"(but {clause})"


def _quoted(text: str) -> str:
    return f"«{one_line(text, LINE_CHARACTERS).replace('»', chr(34))}»" if text else ""


def _with_code(sentence: str) -> str:
    return _QUOTED.sub(lambda quoted: _code(quoted[1]), sentence)


def _code(text: str) -> str:
    """Inside a code span, nothing is a link, a mention or a tag."""
    line = one_line(text, LINE_CHARACTERS)
    if not line:
        return ""
    longest = max(map(len, re.findall("`+", line)), default=0)
    return f"{'`' * (longest + 1)} {line} {'`' * (longest + 1)}" if longest else f"`{line}`"
