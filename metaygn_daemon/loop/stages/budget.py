"""Stage 5: tokens, time and cost against the task's limits."""

from collections.abc import Iterator

from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.model.effects import Usage
from metaygn_daemon.model.events import EventKind
from metaygn_daemon.model.session import Task
from metaygn_daemon.model.settings import BudgetSettings
from metaygn_daemon.model.verdicts import InterventionKind, labelled

WARN_AT = 0.8
CHARACTERS_PER_TOKEN = 4


def run(context: EventContext) -> None:
    task = context.task
    has_spent = context.result is not None or context.event.kind is EventKind.PROMPT
    if task is None or not has_spent:
        return
    share, spent = max(_shares(context, task, context.world.settings.budget), default=(0, ""))
    context.budget_share = share
    if share > 1 >= task.budget_told:
        text = (
            f"This task is over its budget: {spent}. Stop, report where it stands, and ask whether to go on."
        )
        notice = f"This task is over its budget: {spent}. The agent has been asked to stop and report."
        context.proposals.append(labelled(InterventionKind.BUDGET, text, notice))
    elif share >= WARN_AT > task.budget_told:
        text = (
            f"This task has used {spent}. Finish and verify what matters most before starting anything new."
        )
        context.proposals.append(labelled(InterventionKind.BUDGET, text))


def _shares(context: EventContext, task: Task, limits: BudgetSettings) -> Iterator[tuple[float, str]]:
    if limits.minutes and context.event.time is not None and task.started_at is not None:
        minutes = (context.event.time - task.started_at) / 60
        yield minutes / limits.minutes, f"{minutes:.3g} of {limits.minutes:g} minutes"
    if not (limits.tokens or limits.cost_usd):
        return
    # A client's own count includes our messages. Without one, they are all that we know of.
    injected = Usage(input=task.injected_characters // CHARACTERS_PER_TOKEN)
    history = context.world.history
    counted = history.usage(context.session.id, task.started_at)
    usage = counted or injected
    if limits.tokens:
        yield usage.total / limits.tokens, f"{usage.total:,} of {limits.tokens:,} tokens"
    if limits.cost_usd:
        spending = history.spending(context.session.id, task.started_at)
        cost = spending.reported_usd + _estimated_cost(spending.unpriced if counted else injected, limits)
        yield cost / limits.cost_usd, f"about ${cost:.2f} of ${limits.cost_usd:.2f}"


def _estimated_cost(usage: Usage, prices: BudgetSettings) -> float:
    at_input_price = (
        usage.input
        + usage.cache_read * prices.cache_read_factor
        + (usage.cache_write - usage.cache_write_hour) * prices.cache_write_factor
        + usage.cache_write_hour * prices.cache_write_hour_factor
    )
    return (
        at_input_price * prices.input_usd_per_million + usage.output * prices.output_usd_per_million
    ) / 1e6
