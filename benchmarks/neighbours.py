"""The longest that one session waits while another sends a very large event, or the database is locked.

python benchmarks/neighbours.py
"""

import json
import sqlite3
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

from benchmarks.serving import Connection, daemon

MEGABYTE = 1_000_000


def call(session, tool, arguments, event="PreToolUse", **fields):
    place = {"session_id": session, "cwd": "/home/dev/project", "hook_event_name": event}
    return json.dumps(place | {"tool_name": tool, "tool_input": arguments} | fields).encode()


def shell(command):
    return call("big", "Bash", {"command": command})


def lines(template, size):
    return "".join(template.format(number) for number in range(size // len(template.format(99_999))))


def big_events():
    rows = [{"id": number, "name": f"row {number}", "price": 1.5} for number in range(42_000)]
    code = lines("value_{0} = compute({0})\n", MEGABYTE)
    loops = "".join(f"for {name} in 1 2 3 4 5 6 7 8 9; do " for name in "abcde")
    output = {"stdout": lines("test_{}.py::test_it PASSED\n", 10 * MEGABYTE)}
    return {
        "1 MB Python heredoc": shell(f"python3 - <<'END'\n{code}END"),
        "1 MB heredoc of $(...)": shell("cat <<END\n" + lines("$(echo {})\n", MEGABYTE) + "END"),
        "1 MB of git add arguments": shell("git add " + lines("src/{}.py ", MEGABYTE)),
        "100 KB bash heredoc": shell("bash <<'END'\n" + lines("ls -l {}\n", MEGABYTE // 10) + "END"),
        "2 MB MCP call with rows": call("big", "mcp__db__insert_rows", {"rows": rows}),
        "five nested loops": shell(loops + "ls $a$b$c$d$e" + "; done" * 5),
        "1 MB Python file written": call(
            "big", "Write", {"file_path": "a.py", "content": code}, "PostToolUse"
        ),
        "10 MB of test output": call(
            "big", "Bash", {"command": "pytest"}, "PostToolUse", tool_response=output
        ),
    }


def beside(connect, disturbance):
    """Another session's worst wait in milliseconds, and the seconds that the disturbance lasted."""
    neighbour, waits = connect(), []
    thread = threading.Thread(target=disturbance)
    began = time.monotonic()
    thread.start()
    while thread.is_alive():
        waits.append(neighbour.time_hook(call("neighbour", "Bash", {"command": f"ls d{len(waits)}"})))
        time.sleep(0.005)
    return max(waits), time.monotonic() - began


def main():
    with tempfile.TemporaryDirectory() as folder, daemon(folder) as (_, port):
        token = Path(folder, "token").read_text().strip()

        def connect():
            return Connection(port, token)

        def another_program(statements, meanwhile):
            with closing(sqlite3.connect(Path(folder, "metaygn.db"), isolation_level=None)) as database:
                for statement in statements:
                    database.execute(statement).fetchone()
                meanwhile()

        def write_lock():
            another_program(["BEGIN IMMEDIATE"], lambda: time.sleep(5))
            time.sleep(1)  # while what was kept is saved

        def forget():
            connect().exchange("/api/forget", b'{"session_id": "big"}')

        connect().time_hook(call("neighbour", "Bash", {"command": "ls"}))
        cases = {name: lambda body=body: connect().time_hook(body) for name, body in big_events().items()}
        cases["another program's write lock"] = write_lock
        cases["forget, beside a reader"] = lambda: another_program(["BEGIN", "SELECT * FROM events"], forget)
        for name, disturbance in cases.items():
            wait, seconds = beside(connect, disturbance)
            print(f"{name:30} worst wait {wait:4.0f} ms, over {seconds:.1f} s")


if __name__ == "__main__":
    main()
