"""The share of input tokens that the pruner removes from recorded agent runs, and what that saves.

    python benchmarks/proxy_savings.py TRACES.jsonl.gz

Each line is a run: {"id", "task", "cwd", "steps": [{"tool", "input", "output", "exit_code"}]}. It is played
one request per step. The bill is worked out here from what the pruner sent, not from its own figures: the
messages that a request shares with the one before are cache reads, and the rest are cache writes.
Size is in bytes of JSON, which stand in for tokens.
"""

import asyncio
import sys
import tempfile
from collections import Counter
from pathlib import Path

import orjson

from benchmarks.traces import read_runs
from metaygn_daemon.engine.world import build_world
from metaygn_daemon.model.settings import BudgetSettings, Settings
from metaygn_daemon.proxy.dialects import Api
from metaygn_daemon.proxy.pruner import Pruner
from metaygn_daemon.proxy.standing import Caller
from metaygn_daemon.store.database import open_scratch_database
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.proxy_turns import ProxyTurns


def requests_of(run):
    messages = [{"role": "user", "content": f"Working directory: {run['cwd']}\n{run['task']}"}]
    yield messages
    for number, step in enumerate(run["steps"]):
        call = {"type": "tool_use", "id": f"call_{number}", "name": step["tool"], "input": step["input"]}
        status = "" if step["exit_code"] is None else f"Exit code {step['exit_code']}\n"
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": status + step["output"]}
        messages = [
            *messages,
            {"role": "assistant", "content": [call]},
            {"role": "user", "content": [result]},
        ]
        yield messages


def bill(messages, previous):
    """The size of a request, and its price in uncached input."""
    sizes = [len(orjson.dumps(message)) for message in messages]
    shared = next((n for n, old in enumerate(previous) if old != messages[n]), len(previous))
    prices = BudgetSettings()
    return sum(sizes), prices.cache_read_factor * sum(sizes[:shared]) + prices.cache_write_factor * sum(
        sizes[shared:]
    )


async def play(pruner, run, thinking):
    totals, before = Counter(runs=1), {"own": [], "sent": []}
    for messages in requests_of(run):
        body = orjson.dumps({"thinking": {"type": thinking}, "messages": messages})
        pruned = await pruner.prune(Api.ANTHROPIC, body, Caller(run["id"]))
        now = {"own": messages, "sent": orjson.loads(pruned.body)["messages"] if pruned.body else messages}
        for side in now:
            size, price = bill(now[side], before[side])
            totals.update({f"{side} size": size, f"{side} price": price})
        before = now
    return totals, before["own"] != before["sent"]


async def main(runs, home):
    print(f"{'':34}{'runs':>5}{'tokens removed':>16}{'net of cache cost':>19}")
    for thinking in ("disabled", "adaptive"):
        connection = open_scratch_database()
        pruner = Pruner(build_world(home, Settings(), connection), connection, lambda _: None)
        groups = {"all runs": Counter(), "with a lock-in": Counter()}
        for run in runs:
            totals, edited = await play(pruner, run, thinking)
            groups["all runs"].update(totals)
            groups["with a lock-in"].update(totals if edited else {})
        assert not pruner.faults, pruner.faults
        for name, totals in groups.items():
            if totals:
                removed, saved = (
                    1 - totals[f"sent {what}"] / totals[f"own {what}"] for what in ("size", "price")
                )
                print(f"{f'thinking {thinking}, {name}':34}{totals['runs']:5}{removed:16.3%}{saved:19.3%}")
        saved = (groups["all runs"]["own price"] - groups["all runs"]["sent price"]) / 4
        estimate = ProxyTurns(connection).totals("prune").net_tokens_saved
        print(f"  net saving: {saved:,.0f} tokens; `metaygn status` would estimate {estimate:,}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(read_runs(sys.argv[1]), Home.at(Path(folder))))
