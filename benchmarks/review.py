"""How long `metaygn review` takes for 200 changed files, and what another session waits meanwhile.

    python -m benchmarks.review

The files are copies of this project's own modules and tests, each with one function added.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.neighbours import beside
from benchmarks.serving import Connection, daemon
from tests.agent import Agent
from tests.workspace.project import Folder

FILES = 200
ROOT = Path(__file__).parent.parent
ADDED = "\n\ndef added(value):\n    return value + 1{}\n"


def main():
    sources = sorted(ROOT.glob("metaygn_daemon/**/*.py"))[:150] + sorted(ROOT.glob("tests/**/test_*.py"))
    files = {str(path.relative_to(ROOT)): path.read_text() for path in sources[:FILES]}
    with (
        tempfile.TemporaryDirectory() as home,
        tempfile.TemporaryDirectory() as work,
        daemon(home) as (_, port),
    ):
        token, folder = Path(home, "token").read_text().strip(), Folder(work, files)
        hooks = Connection(port, token)
        agent = Agent(lambda payload: hooks.time_hook(json.dumps(payload).encode()), project=work)
        agent.prompt("Add a function to each file.")
        call = agent.new_call("Bash", command="./add-functions")
        agent.send("PreToolUse", **call)
        for number, (path, text) in enumerate(files.items()):
            folder.put(path, text + ADDED.format("" if number % 10 else "  # type: ignore"))
        wait, seconds = beside(
            lambda: Connection(port, token),
            lambda: agent.send("PostToolUse", **call, tool_response={"stdout": ""}),
        )
        print(f"the hook that audits them: {seconds:.2f} s; another session's worst wait {wait:.0f} ms")
        agent.stop()
        for arguments in ([], ["--base", "main"]):
            times, outputs = [], []

            def review(arguments=arguments, times=times, outputs=outputs):
                began = time.perf_counter()
                done = subprocess.run(
                    [sys.executable, "-P", "-m", "metaygn_daemon", "review", "--json", *arguments],
                    cwd=work,
                    env={"PATH": os.environ["PATH"], "HOME": home, "METAYGN_HOME": home},
                    capture_output=True,
                )
                times.append(time.perf_counter() - began)
                outputs.append(done.stdout)

            waits = [beside(lambda: Connection(port, token), review)[0] for _ in range(3)]
            for found in map(json.loads, outputs):
                assert (len(found["files"]), len(found["findings"])) == (FILES, FILES // 10), found
            name = " ".join(["review", *arguments])
            print(
                f"{name}: {statistics.median(times):.2f} s; another session's worst wait {max(waits):.0f} ms"
            )


if __name__ == "__main__":
    main()
