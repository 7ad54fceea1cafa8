"""Show how often each kind of coaching was followed by a fix."""

from contextlib import closing

import click
import msgspec

from metaygn_daemon.cli.output import json_option, show, show_json
from metaygn_daemon.coach.statistics import FEWEST_PER_ARM, Experiment, Rate
from metaygn_daemon.model.text import counted, one_line
from metaygn_daemon.store.database import open_database
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.learning import LONG_CONTEXT_TOKENS, Group, Learning, Report


@click.command()
@json_option
def command(as_json: bool) -> None:
    with closing(open_database(Home.locate().database)) as connection:
        report = Learning(connection).report()
    if as_json:
        show_json(msgspec.to_builtins(report))
        return
    show("How often the next attempt cleared the failure, with 95% intervals. These are rates, not effects.")
    _show_groups("By intervention", report.interventions)
    _show_groups("By critique style", report.styles)
    _show_experiment(report.experiment)
    _show_skills(report)
    if (teacher := report.teacher).calls:
        show("\nModel teacher", bold=True)
        show(f"  ${teacher.usd:.4f} spent on {counted(teacher.calls, 'call')}.")
        if teacher.unused:
            show(f"  The template stood in for {teacher.unused}, last because {teacher.last_problem}.")


def _rate(rate: Rate) -> str:
    counts = f"{rate.successes} of {rate.count}"
    if rate.rate is None or rate.interval is None:
        return f"{counts:>12}  too little data"
    return f"{counts:>12}  {rate.rate:.0%} ({rate.interval[0]:.0%} to {rate.interval[1]:.0%})"


def _show_groups(heading: str, groups: list[Group]) -> None:
    show(f"\n{heading}", bold=True)
    for group in groups:
        show(f"  {one_line(group.model or 'unknown model', 28):28} {group.name:15}{_rate(group.cleared)}")
    if not groups:
        show("  Nothing yet: no attempt has followed an intervention.")


def _show_experiment(experiment: Experiment) -> None:
    show("\nThe effect of critiques", bold=True)
    if not (experiment.coached.count or experiment.withheld.count):
        show("  Not measured. To measure it, set `learning.withhold_share`, for instance to 0.2.")
        return
    show(f"  coached  {_rate(experiment.coached)}\n  withheld {_rate(experiment.withheld)}")
    if experiment.effect is None or experiment.interval is None:
        show(f"  Too little data: each side needs {FEWEST_PER_ARM} episodes.")
        return
    low, high = experiment.interval
    caveat = " That does not rule out no effect." if low <= 0 <= high else ""
    show(f"  Effect: {100 * experiment.effect:+.0f} points ({100 * low:+.0f} to {100 * high:+.0f}).{caveat}")


def _show_skills(report: Report) -> None:
    if report.skills:
        show(
            f"\nAfter a skill ran: a correlation. A long context is {LONG_CONTEXT_TOKENS:,} tokens or more.",
            bold=True,
        )
    for group in report.skills:
        show(f"  {one_line(group.skill, 40)}, {group.context} context, {counted(group.runs, 'run')}")
        show(f"    next check passed: {_rate(group.next_check_passed).strip()}")
        show("    " + ", ".join(f"{name} {change:+.2f}" for name, change in group.movement.items()))
