"""What one Bash call waits for its verdict: cc-safety-net's hook, beside MetaYGN by http and by the relay.

    python benchmarks/peer.py

Needs Node.js and npm. Everything is installed into a scratch home. The commands are a sample of those in
tests/guard/, which are judged and never run. Exits 1 unless, at the median, the relay is 12 times faster
and http 80 times.
"""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.serving import Connection
from metaygn_daemon.clients.install.launchers import find_perl
from tests.support import free_port

PEER = "cc-safety-net@2.4.5"
TARGETS = {"MetaYGN, relay": 12, "MetaYGN, http": 80}
CASES = Path(__file__).parent.parent / "tests" / "guard"
SAMPLE = {"passes.txt": 180, "stops.txt": 20}
WARM_UP = ["ls", "git status", "git push --force origin main", "rm -rf /", "python -c 'print(1)'"]
APART = "0.1 s apart"
BATCH = 20  # the ways take turns, so that a change in the machine's load falls on all of them


def sampled_commands():
    """No command comes twice, so no cache can answer it."""
    commands = []
    for name, count in SAMPLE.items():
        lines = (CASES / name).read_text().splitlines()
        cases = [line.replace("⏎", "\n") for line in dict.fromkeys(lines) if line and line[0] not in "#[{"]
        commands += [(index / count, cases[index * len(cases) // count]) for index in range(count)]
    return [command for _, command in sorted(commands)]


class User:
    """A scratch home with a project in it."""

    def __init__(self, folder):
        self.folder, self.project = folder, folder / "project"
        self.environment = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(folder),
            "METAYGN_HOME": str(folder / "data"),
        }
        subprocess.run(["git", "init", "-q", self.project], env=self.environment, check=True)

    def run(self, command, stdin=b""):
        """Through a shell, as a client runs a command hook."""
        options = {"input": stdin, "cwd": self.project, "env": self.environment, "stdout": subprocess.PIPE}
        return subprocess.run(command, shell=True, check=True, **options).stdout

    def metaygn(self, *arguments):
        return self.run(shlex.join([sys.executable, "-m", "metaygn_daemon", *arguments]) + " 2>/dev/null")

    def installed_hook(self, transport):
        self.metaygn("install", "claude-code", "--transport", transport)
        settings = json.loads((self.folder / ".claude/settings.json").read_text())
        return settings["hooks"]["PreToolUse"][0]["hooks"][0]


def install_peer(folder):
    """Its hook's command, with nothing in front of Node itself: npx or a version manager would add time."""
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, PEER], check=True)
    node = subprocess.check_output(["node", "-p", "process.execPath"], text=True).strip()
    return shlex.join([node, str(folder / "node_modules/.bin/cc-safety-net"), "hook", "--coding-cli"])


@contextmanager
def daemon(user):
    (user.folder / "data").mkdir(mode=0o700)
    (user.folder / "data/config.toml").write_text(f"daemon.port = {free_port()}\n")
    user.metaygn("start")
    try:
        yield
    finally:
        user.metaygn("stop")


def relayer(user, *, perl=True):
    command = user.installed_hook("script")["command"]
    if not perl:
        launcher = user.folder / "data/bin/metaygn-hook"
        launcher.write_text(launcher.read_text().replace(find_perl(), "/no/perl"))
    return partial(user.run, command)


def poster(hook):
    """On one connection that is kept alive, as Claude Code's is."""
    url, token = urlsplit(hook["url"]), hook["headers"]["Authorization"].removeprefix("Bearer ")
    return partial(Connection(url.port, token).exchange, url.path)


def timed(send, session, project, command, pause=0.0):
    """Milliseconds, and whether the call was stopped."""
    payload = {
        "session_id": session,
        "hook_event_name": "PreToolUse",
        "cwd": str(project),
        "tool_name": "Bash",
        "tool_use_id": os.urandom(8).hex(),
        "tool_input": {"command": command},
    }
    body = json.dumps(payload).encode()
    time.sleep(pause)
    began = time.perf_counter()
    reply = send(body)
    milliseconds = 1000 * (time.perf_counter() - began)
    assert b"[MetaYGN fault]" not in reply, reply
    return milliseconds, b'"permissionDecision"' in reply


def measure(folder):
    peer = install_peer(folder / "peer")
    # A daemon for each way, so that none has seen a command before.
    alone, *served = users = [User(folder / f"user-{number}") for number in range(6)]
    with ExitStack() as daemons:
        for user in served:
            daemons.enter_context(daemon(user))
        senders = {
            PEER: partial(alone.run, peer),
            "MetaYGN, relay": relayer(served[0]),
            f"MetaYGN, relay, {APART}": relayer(served[1]),
            "MetaYGN, relay without Perl": relayer(served[2], perl=False),
            "MetaYGN, http": poster(served[3].installed_hook("http")),
            f"MetaYGN, http, {APART}": poster(served[4].installed_hook("http")),
        }
        ways = {
            name: partial(timed, send, "benchmark", user.project, pause=0.1 * name.endswith(APART))
            for (name, send), user in zip(senders.items(), users, strict=True)
        }
        for name, way in ways.items():
            stopped = [way(command)[1] for command in WARM_UP]
            assert stopped == [False, False, True, True, False], f"{name} is not judging: {stopped}"
        commands, results = sampled_commands(), {name: [] for name in ways}
        for start in range(0, len(commands), BATCH):
            for name, way in ways.items():
                results[name] += [way(command)[0] for command in commands[start : start + BATCH]]
    return results


def main():
    with tempfile.TemporaryDirectory() as folder:
        results = measure(Path(folder))
    faster = {
        name: statistics.median(results[PEER]) / statistics.median(each) for name, each in results.items()
    }
    print(f"{len(results[PEER])} commands, load average {os.getloadavg()[0]:.1f}")
    print(f"{'':30}{'p50, ms':>9}{'p95, ms':>9}{'times faster':>14}")
    for name, times in results.items():
        p50, p95 = statistics.median(times), statistics.quantiles(times, n=20)[18]
        print(f"{name:30}{p50:9.2f}{p95:9.2f}{faster[name]:14.1f}")
    sys.exit(any(faster[name] < target for name, target in TARGETS.items()))


if __name__ == "__main__":
    main()
