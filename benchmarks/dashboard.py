"""How soon the dashboard paints on a large journal, what tabs cost the hooks, and the status line's time.

    python benchmarks/dashboard.py [--events 1000000]
    python -m benchmarks.dashboard --finding    # a search of 5,000 sessions, and a review of 200 files

Needs Chromium and Linux. Builds the journal in a scratch home. Exits 1 if a limit is missed.
"""

import argparse
import http.client
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from benchmarks.big_journal import fill, fill_with_short_sessions, payloads
from benchmarks.serving import megabytes
from metaygn_daemon.clients.install.launchers import program_launcher, write_launchers
from metaygn_daemon.server.dashboard.feed import MOST_TABS
from metaygn_daemon.store.home import Home
from tests.dashboard.browser import Tab, chromium, subscribe
from tests.dashboard.scenes import Worker
from tests.support import Daemon, eventually

PAINT_LIMIT_MS, STATUS_LINE_LIMIT_MS = 1000, 50
SEARCH_LIMIT_MS, SESSIONS_SEARCHED, FILES_REVIEWED = 300, 5000, 200
ROUNDS, HOOKS_PER_ROUND, SECONDS_BETWEEN_HOOKS = 5, 600, 0.003
# Each view's address, and what must be on the screen for it to count as painted.
VIEWS = {
    "overview": ("", ".agent"),
    "overview, with its figures": ("", ".sections:not([hidden]) > section .figure"),
    "figures for 30 days": ("?days=30", ".sections:not([hidden]) > section .figure"),
    "sessions": ("sessions", ".found"),
    "one session": ("sessions/session-0", ".event"),
    "guard": ("guard", ".rule"),
    "trajectories": ("trajectories", ".episode"),
    "learning": ("learning", ".rate"),
}
# A frame's callbacks run before it is painted, and a timer that they set runs after.
NOTE_THE_PAINT = """
window.painted = new Promise((resolve) => {
  const look = () =>
    document.querySelector(%s) ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
  look();
});
"""
CLICK = "document.querySelector('.found').click(); return performance.now();"


def paint_ms(browser, daemon: Daemon, address: str, selector: str) -> float:
    """From the start of navigation to a launch link, in a new profile with nothing cached."""
    with Tab(browser, daemon) as tab:
        tab.page.add_init_script(NOTE_THE_PAINT % json.dumps(selector))
        return tab.open(address).evaluate("window.painted")


def measure_paints(browser, daemon: Daemon) -> bool:
    first = paint_ms(browser, daemon, *VIEWS["overview"])
    print(
        f"Painted, in ms. The first view after the daemon's start: {first:.0f}. Median and worst of {ROUNDS}:"
    )
    for name, view in VIEWS.items():
        times = [paint_ms(browser, daemon, *view) for _ in range(ROUNDS)]
        print(f"  {name:28}{statistics.median(times):6.0f}{max(times):6.0f}")
    return first < PAINT_LIMIT_MS


def measure_status_line(home: Home) -> bool:
    """The whole process, started as Claude Code starts it."""
    write_launchers(home)
    command, times = [program_launcher(home), "statusline"], []
    for _ in range(100):
        began = time.perf_counter()
        line = subprocess.run(command, input=b'{"session_id": "session-0"}', capture_output=True).stdout
        times.append((time.perf_counter() - began) * 1000)
        assert b"test" in line, line
    median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(f"statusline: median {median:.1f} ms, 95% within {high:.1f} ms")
    return high < STATUS_LINE_LIMIT_MS


def hook_times(daemon: Daemon, events, count: int, pause: float = SECONDS_BETWEEN_HOOKS) -> list[float]:
    headers, times = {"Authorization": f"Bearer {daemon.home.token()}"}, []
    with closing(http.client.HTTPConnection("127.0.0.1", daemon.port)) as connection:
        for body in map(json.dumps, itertools.islice(events, count)):
            began = time.perf_counter()
            connection.request("POST", "/hooks/claude-code", body.encode(), headers)
            response = connection.getresponse()
            response.read()
            times.append((time.perf_counter() - began) * 1000)
            assert response.status == 200
            time.sleep(pause)
    return times


def stall_tabs(stack: ExitStack, daemon: Daemon) -> None:
    for _ in range(MOST_TABS):
        stack.enter_context(subscribe(daemon.port, daemon.home.token()))


def measure_hooks(browser, daemon: Daemon) -> None:
    """The conditions take turns, so that a machine's changing load falls on all alike."""
    conditions = {
        "no tab": lambda stack: None,
        f"{MOST_TABS} stalled tabs": lambda stack: stall_tabs(stack, daemon),
        "a live overview": lambda stack: (
            stack.enter_context(Tab(browser, daemon)).open().wait_for_selector(".figure")
        ),
    }
    times, events = {name: [] for name in conditions}, payloads(-1)
    for _, (name, arrange) in itertools.product(range(ROUNDS), conditions.items()):
        with ExitStack() as stack:
            arrange(stack)
            times[name] += hook_times(daemon, events, HOOKS_PER_ROUND)
    print(f"A hook's round trip, in ms. Median and 99th percentile of {ROUNDS * HOOKS_PER_ROUND}:")
    for name, found in times.items():
        print(f"  {name:28}{statistics.median(found):6.2f}{statistics.quantiles(found, n=100)[-1]:7.2f}")


def measure_memory(daemon: Daemon) -> None:
    def resident_mib() -> str:
        status = Path(f"/proc/{daemon.process.pid}/status").read_text()
        return f"{int(re.search(r'VmRSS:.*?([0-9]+)', status)[1]) / 1024:.1f}"

    events, sizes = payloads(-2), []
    with ExitStack() as stack:
        stall_tabs(stack, daemon)
        for _ in range(ROUNDS):
            hook_times(daemon, events, 10_000, pause=0)
            sizes.append(resident_mib())
    print(f"The daemon's MiB with {MOST_TABS} stalled tabs, after each 10,000 events: {', '.join(sizes)}")


def change_many_files(daemon: Daemon, folder: Path) -> None:
    source = "".join(f"def part_{number}(x):\n    return x + {number}\n\n\n" for number in range(50))
    files = {f"src/module_{number}.py": source for number in range(FILES_REVIEWED)}
    agent = Worker(daemon.hook, folder, files=files)
    agent.prompt("Double every seventh part.")
    agent.sh("sed -i 's/x + \\([0-9]*7\\)$/2 * x + \\1/' src/*.py")
    agent.stop()
    assert len(daemon.get("/api/dashboard/review?id=real")["review"]["files"]) == FILES_REVIEWED


def measure_finding(browser, daemon: Daemon) -> bool:
    """Each request is first timed alone, and then repeated without a pause while hooks are timed."""
    began = time.perf_counter()
    eventually(lambda: not daemon.get("/api/dashboard/sessions")["unread"], seconds=900)
    print(f"Cataloguing all {SESSIONS_SEARCHED:,} sessions, once: {time.perf_counter() - began:.1f} s")
    requests = {
        "nothing": ("/health", None),
        "a search, some match": ("/api/dashboard/sessions?q=test_total_7_11+module", SEARCH_LIMIT_MS),
        "a search, none matches": ("/api/dashboard/sessions?q=eternity", SEARCH_LIMIT_MS),
        "a review": ("/api/dashboard/review?id=real", PAINT_LIMIT_MS),
    }
    events, within_limits = payloads(-1), True
    print("In ms: the request's median and its CPU time, then a hook's median and 99th percentile meanwhile.")
    for name, (path, limit) in requests.items():
        spent = cpu_ms(daemon.process.pid)
        alone = statistics.median(request_ms(daemon, path) for _ in range(ROUNDS))
        cpu = (cpu_ms(daemon.process.pid) - spent) / ROUNDS
        with ThreadPoolExecutor(1) as pool:
            timing = pool.submit(hook_times, daemon, events, HOOKS_PER_ROUND // 2)
            while limit and not timing.done():
                daemon.get(path)
        hooks = timing.result()
        median, high = statistics.median(hooks), statistics.quantiles(hooks, n=100)[-1]
        print(f"  {name:28}{alone:6.0f}{cpu:6.0f}{median:7.2f}{high:7.2f}")
        within_limits &= limit is None or alone < limit
    opened = statistics.median(opening_ms(browser, daemon) for _ in range(3))
    print(f"Click to painted review: {opened:.0f} ms. Daemon: {megabytes(daemon.process.pid):.0f} MiB.")
    return within_limits and opened < PAINT_LIMIT_MS


def cpu_ms(pid: int) -> float:
    """Of a process and its running children. Unlike a wait, it hardly depends on the machine's load."""
    ticks = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = stat.read_text().rpartition(")")[2].split()
            if str(pid) in (stat.parent.name, fields[1]):
                ticks += int(fields[11]) + int(fields[12])
    return 1000 * ticks / os.sysconf("SC_CLK_TCK")


def request_ms(daemon: Daemon, path: str) -> float:
    began = time.perf_counter()
    daemon.get(path)
    return (time.perf_counter() - began) * 1000


def opening_ms(browser, daemon: Daemon) -> float:
    with Tab(browser, daemon) as tab:
        page = tab.open("sessions?q=seventh")
        page.wait_for_selector(".found")
        clicked = page.evaluate(f"() => {{ {NOTE_THE_PAINT % json.dumps('.change')}; {CLICK} }}")
        return page.evaluate("window.painted") - clicked


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--finding", action="store_true")
    arguments = parser.parse_args()
    events = arguments.events
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            HOME=folder, CLAUDE_CONFIG_DIR=f"{folder}/.claude", METAYGN_HOME=f"{folder}/metaygn"
        )
        home = Home.locate()
        if arguments.finding:
            fill_with_short_sessions(home.data, SESSIONS_SEARCHED)
            with chromium() as browser, Daemon(home) as daemon:
                change_many_files(daemon, Path(folder, "project"))
                is_fast = measure_finding(browser, daemon)
            print(f"Load {os.getloadavg()[0]:.1f}.")
            return int(not is_fast)
        fill(home.data, events)
        print(f"{events:,} events, {home.database.stat().st_size >> 20} MiB. Load {os.getloadavg()[0]:.1f}.")
        with chromium() as browser, Daemon(home) as daemon:
            browser.new_page().set_content("<p>A person's browser is already running.")
            within_limits = [measure_paints(browser, daemon), measure_status_line(home)]
            measure_hooks(browser, daemon)
            measure_memory(daemon)
    print(f"Load {os.getloadavg()[0]:.1f}.")
    return int(not all(within_limits))


if __name__ == "__main__":
    sys.exit(main())
