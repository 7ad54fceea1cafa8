"""What snapshots cost on a real tree: python benchmarks/workspace.py FOLDER

The folder is copied and committed. Two daemons, one with snapshots and one without, then hear the same calls
in turns, and a call's cost is the difference between their times, before and after together.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.serving import Connection, daemon, megabytes
from metaygn_daemon.store.home import Home
from metaygn_daemon.workspace import retention
from metaygn_daemon.workspace.history import History
from tests.agent import Agent

GIT = ["git", "-c", "user.name=dev", "-c", "user.email=dev@example.com"]
PACKED = ["-c", "core.bigFileThreshold=1", "-c", "core.compression=1"]  # as the objects of a clone are
THINKING = 3  # times the tree's `git status`, between calls. A model takes far longer


class TimedAgent(Agent):
    def __init__(self, port, home, project):
        connection = Connection(port, home.token())
        super().__init__(lambda payload: connection.time_hook(json.dumps(payload).encode()), project=project)

    def around(self, act, tool, **arguments):
        call = self.new_call(tool, **arguments)
        before = self.send("PreToolUse", **call)
        act()
        return before + self.send("PostToolUse", **call, tool_response={})


def commit_copy(source, project):
    shutil.copytree(source, project, symlinks=True, ignore=shutil.ignore_patterns(".git", "__pycache__"))
    for arguments in (["init", "-q"], [*PACKED, "add", "-A"], ["-c", "gc.auto=0", "commit", "-qm", "start"]):
        subprocess.run([*GIT, *arguments], cwd=project, check=True)
    os.sync()
    listed = subprocess.check_output(["git", "ls-files", "-z"], cwd=project).decode().split("\0")[:-1]
    return [project / name for name in listed if not (project / name).is_symlink()]


def git_status(project):
    began = time.perf_counter()
    subprocess.run(["git", "status", "--porcelain"], cwd=project, stdout=subprocess.DEVNULL, check=True)
    return 1000 * (time.perf_counter() - began)


def append_line(path):
    with path.open("a") as file:
        file.write(f"// {time.time_ns()}\n")


def read(agent, path):
    return agent.around(lambda: None, "Read", file_path=str(path))


def edit(agent, path):
    return agent.around(
        lambda: append_line(path), "Edit", file_path=str(path), old_string="a", new_string="b"
    )


def script(agent, path):
    return agent.around(lambda: append_line(path), "Bash", command="./generate.sh")


def compare(step, agents, paths, between=lambda: None):
    """The times of the agent with snapshots, and of the one without."""
    times = [], []
    for path in paths:
        for agent, samples in zip(agents, times, strict=True):
            samples.append(step(agent, path))
            between()
    return times


def report(name, times):
    with_snapshots, without = map(statistics.median, times)
    added = with_snapshots - without
    print(f"{name:<16}p50 {with_snapshots:.2f} ms against {without:.2f}: adds {added:.2f}; ", end="")
    print(f"the slowest took {max(times[0]):.0f}")
    return added


def measure(project, files, agents, home):
    rng, size = random.Random(1), sum(path.stat().st_size for path in files)
    print(f"tree            {len(files):,} files, {size / 1e6:.0f} MB")
    began = time.perf_counter()
    prompt = agents[0].prompt()
    while not has_first_snapshot(home, project):
        time.sleep(0.05)
    seconds = time.perf_counter() - began
    agents[0].stop()
    agents[1].prompt()
    first = retention.size(home)
    print(f"first snapshot  {seconds:.1f} s, of which the prompt waits {prompt / 1000:.1f}; ", end="")
    print(f"{first / 1e6:.2f} MB, {first / size:.1%} of the tree")

    statuses, pause = [], THINKING * min(git_status(project) for _ in range(3)) / 1000

    def think():
        time.sleep(pause)
        statuses.append(git_status(project))

    added = report("shell call", compare(script, agents, rng.sample(files, 30), think))
    status = statistics.median(statuses)
    print(f"git status      p50 {status:.1f} ms, so a shell call adds {added / status:.2f} times that")
    report("read", compare(read, agents, rng.sample(files, 500)))
    before = retention.size(home)
    report("edit", compare(edit, agents, rng.choices(files, k=1000)))
    print(f"1,000 edits     {(retention.size(home) - before) / 1e6:.1f} MB")


def has_first_snapshot(home, project):
    if not History.exists(home, str(project)):
        return False
    with closing(History.open(home, str(project))) as history:
        return history.is_whole()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    source = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch:
        project, on, off = (
            Path(scratch, "project"),
            Home.at(Path(scratch, "on")),
            Home.at(Path(scratch, "off")),
        )
        files = commit_copy(source, project)
        off.data.mkdir()
        off.settings_file.write_text("[snapshots]\nenabled = false\n")
        with daemon(on.data) as (process, port), daemon(off.data) as (plain, plain_port):
            measure(project, files, (TimedAgent(port, on, project), TimedAgent(plain_port, off, project)), on)
            print(f"memory          {megabytes(process.pid):.0f} MB against {megabytes(plain.pid):.0f}")
    print(f"load average    {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
