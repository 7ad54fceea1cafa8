"""What a proof costs beyond its checks: python -m benchmarks.prove [--files N]

A generated project gets a fix and a new test under a real daemon. The cost is the time of the whole
`metaygn prove` command, from Python's start to the copy's removal, less the time in which checks ran.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from metaygn_daemon.store.home import Home
from tests.proving.work import FEE, SHOP, UNITTEST, Worker, case
from tests.support import Daemon

LINES_PER_FILE = 150  # about 6 KB


def generated(count):
    rng = random.Random(1)
    return {
        f"lib/p{number // 400}/m{number // 20}/f{number}.py": "".join(
            f"RATE_{line} = {rng.random()}  # of item {number}\n" for line in range(LINES_PER_FILE)
        )
        for number in range(count)
    }


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(agent, *arguments):
    """Seconds beyond the checks, seconds in them, and the CPU of both together."""
    began, cpu = time.perf_counter(), children_seconds()
    proof = json.loads(agent.cli("prove", "--json", "--command", UNITTEST, *arguments).stdout)
    seconds = time.perf_counter() - began
    if proof["result"] != "proven":
        sys.exit(proof["reason"])
    return seconds - proof["check_seconds"], proof["check_seconds"], children_seconds() - cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--times", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=f"{scratch}/home", METAYGN_HOME=f"{scratch}/state")
        with Daemon(Home.locate()) as daemon:
            agent = Worker(daemon, Path(scratch, "shop"), SHOP | generated(options.files))
            subprocess.run(["git", "gc", "--quiet"], cwd=agent.project, check=True)  # as a clone is
            agent.prompt()
            agent.stop()
            agent.change("fee.py", "n * 2", "n * 3")
            agent.put("test_fee.py", case("Fee", FEE, ("test_more", "self.assertEqual(fee.fee(1), 3)")))
            ways = {"isolated": ["--fresh"], "cached": [], "plain copy": ["--fresh", "--no-sandbox"]}
            for name, arguments in ways.items():
                samples = [measure(agent, *arguments) for _ in range(options.times)]
                beyond, checks, cpu = map(statistics.median, zip(*samples, strict=True))
                print(f"{name:<12}{beyond:.2f} s beyond {checks:.2f} s of checks; {cpu:.2f} s of CPU in all")
    print(f"load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
