"""A proof in words."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from metaygn_daemon.cli.output import show
from metaygn_daemon.model.proof import Proof, ProofResult
from metaygn_daemon.model.text import one_line, quote

MOST_NAMES = 15  # of each kind
_RESULT_COLOURS = {
    ProofResult.PROVEN: "green",
    ProofResult.FAILING: "red",
    ProofResult.INCONCLUSIVE: "yellow",
}
COLOURS = {"fixed": "green", "broken": "red", "fails": "red"}


def print_proof(proof: Proof) -> None:
    show(f"{proof.result.capitalize()}. {proof.reason}", fg=_RESULT_COLOURS[proof.result], bold=True)
    where = "in isolation" if proof.isolated else "in a plain copy"
    cost = f"{proof.check_seconds:.1f} s of checks {where}" if proof.check_seconds else "no new run"
    show(f"Session {one_line(proof.session_id, 80)}, {cost}")
    rows = list(test_rows(proof))
    if len(proof.commands) > 1:
        rows[:0] = [(each.result, each.command, "") for each in proof.commands]
    if rows:
        show()
    for mark, subject, remark in rows:
        show(f"  {mark:<13}", fg=COLOURS.get(mark, "yellow"), nl=False)
        show(f"{one_line(subject, 200)}  {remark}".strip())


def test_rows(proof: Proof) -> Iterator[tuple[str, str, str]]:
    """A word of ours, a test's name, and a remark with what others wrote in «»."""
    causes = {each.test: f"(by {quote(each.label)})" for each in proof.regressions}
    explained = {*proof.pass_to_fail, *proof.failed_before}
    kinds = (
        ("broken", proof.pass_to_fail, "(it passed at the start)"),
        ("fails", [test for test in proof.failing if test not in explained], ""),
        ("fixed", proof.fail_to_pass, "(it fails without the work)"),
        ("vacuous", proof.proves_nothing, "(new or changed, and it passes without the change to the source)"),
        ("rewritten", proof.originals_failing, "(as it was at the start, it fails on the new source)"),
        ("flaky", proof.flaky, "(the same content gave two results)"),
        ("old", proof.failed_before, "(it failed in the same way at the start)"),
    )
    for mark, tests, remark in kinds:
        for test in tests[:MOST_NAMES]:
            yield mark, test, causes.get(test, remark) if mark == "broken" else remark
        if len(tests) > MOST_NAMES:
            yield mark, "", f"and {len(tests) - MOST_NAMES:,} more, which `metaygn prove --json` lists"


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Drawn on stderr, and only for a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=console, transient=True) as display:
        task = display.add_task("Reading the snapshots")
        yield lambda step: display.update(task, description=one_line(step, 120))
