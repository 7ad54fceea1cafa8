import json

import pytest

from metaygn_daemon.clients import claude_code
from metaygn_daemon.model.effects import Usage, UsageReport
from tests.agent import Agent, Loop
from tests.support import Daemon, eventually

MILLION = 1_000_000


def told(reports, **budget):
    loop = Loop(budget={"cost_usd": 0.01} | budget)
    agent, loop.now = Agent(loop), 1000
    agent.prompt()
    loop.engine.history.add_usage("s1", reports)
    return agent.read().message


@pytest.mark.parametrize(
    ("usage", "budget", "cost"),
    [
        (Usage(cache_read=MILLION), {}, "$0.25"),
        (Usage(cache_read=MILLION), {"cache_read_factor": 0.02}, "$0.10"),
        (Usage(cache_write=MILLION), {}, "$6.25"),
        (Usage(cache_write=2 * MILLION, cache_write_hour=MILLION), {}, "$16.25"),
    ],
)
def test_cached_tokens_are_priced_by_their_factors(usage, budget, cost):
    assert f"about {cost} of" in told([UsageReport("m1", 1001, usage)], **budget)


def test_the_clients_own_cost_counts_and_only_the_rest_is_estimated():
    earlier_task = UsageReport("m0", 900, Usage(input=MILLION), cost_usd=70)
    priced = UsageReport("m1", 1001, Usage(input=MILLION), cost_usd=0.5)
    unpriced = UsageReport("m2", 1002, Usage(input=MILLION))

    assert "about $5.50 of" in told([earlier_task, priced, unpriced])


def test_claude_codes_transcript_says_what_is_kept_for_an_hour():
    usage = {"cache_creation_input_tokens": 90, "cache_creation": {"ephemeral_1h_input_tokens": 60}}

    report = claude_code.usage_in({"message": {"id": "m", "usage": usage}})

    assert (report.usage.total, report.usage.cache_write_hour) == (90, 60)


def test_the_rises_of_the_status_lines_total_are_the_tasks_cost(home):
    home.data.mkdir()
    home.settings_file.write_text("budget.cost_usd = 2\n")
    read = {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": "a"}}
    with Daemon(home) as daemon:
        daemon.hook({"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "Fix the test."})
        for total in (40, 41, 0, 0.75):  # a resumed session, whose client then starts again
            shown = {"session_id": "s", "cost": {"total_cost_usd": total}}
            assert daemon.status_of("POST", "/api/dashboard/statusline", body=json.dumps(shown)) == 200

        reply = eventually(lambda: daemon.hook(read | {"session_id": "s"}))

    assert "about $1.75 of $2.00" in str(reply)
