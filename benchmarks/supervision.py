"""What MetaYGN would have said during recorded agent runs.

    python benchmarks/supervision.py TRACES.jsonl.gz

See traces.py for the file's form.
"""

import re
import sys
from collections import Counter

from benchmarks.traces import payloads_of, read_runs
from metaygn_daemon.coach.ladder import ALARMS
from tests.agent import Agent, Loop

# A plain run of tests, whose exit code is therefore the truth about it.
TEST_RUN = re.compile(
    r"(?:cd \S+ && )?(?:python3? (?:-m )?)?\S*(?:pytest|unittest|runtests\.py|bin/test)\b[^\n;|>]*"
)
NO_RUN = re.compile(r"--(?:version|help|fixtures|collect-only)|no tests ran|Ran 0 tests|: 0 passed")


def share(part, whole):
    return f"{100 * part / whole:.1f}%"


def report_interruptions(judged):
    print(f"{'':12}{'runs':>6}{'alarm':>8}{'stop refused':>14}{'calls stopped':>15}{'text added':>12}")
    for resolved, name in ((True, "resolved"), (False, "unresolved")):
        group = [(run, verdicts) for run, verdicts in judged if run["resolved"] is resolved]
        steps = [step for run, _ in group for step in run["steps"]]
        alarms = sum(
            any(i.kind in ALARMS for v in verdicts for i in v.interventions) for _, verdicts in group
        )
        every = [verdict for _, verdicts in group for verdict in verdicts]
        refused, stopped = sum(v.refuses_stop for v in every), sum(bool(v.guard) for v in every)
        added = share(sum(len(v.message) for v in every), sum(step["output_chars"] for step in steps))
        print(
            f"{name:12}{len(group):6}{share(alarms, len(group)):>8}{share(refused, len(group)):>14}"
            f"{share(stopped, len(steps)):>15}{added:>12}"
        )


def report_readings(runs):
    """Each run of tests is judged alone, with its exit code hidden by a pipe."""
    read = Counter()
    for step in (step for run in runs for step in run["steps"] if step["exit_code"] is not None):
        command = step["input"]["command"].replace(" 2>&1", "")
        if TEST_RUN.fullmatch(command) and not NO_RUN.search(command + step["output"]):
            check = Agent(Loop()).run(f"{command} 2>&1 | tail -n 400", step["output"]).check
            read["failed" if step["exit_code"] else "passed", str(check.status) if check else "unknown"] += 1
    print(f"\n{'read as':16}{'failed':>8}{'passed':>8}{'unknown':>8}")
    for truth in ("failed", "passed"):
        print(
            f"really {truth:9}" + "".join(f"{read[truth, as_]:8}" for as_ in ("failed", "passed", "unknown"))
        )


def main():
    runs = read_runs(sys.argv[1])
    judged = [(run, list(map(Loop(), payloads_of(run)))) for run in runs]
    report_interruptions(judged)
    report_readings(runs)


if __name__ == "__main__":
    main()
