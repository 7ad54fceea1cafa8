"""Scripted sessions, one for each way in which an agent can stand. Commands here are judged, never run."""

import json
import random
import subprocess

from tests.agent import Agent
from tests.support import metaygn
from tests.workspace.project import Folder

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def stuck(deliver, session_id="stuck"):
    agent = Agent(deliver, session_id, "/home/dev/billing")
    failing = "tests/test_invoice.py::test_prorated_refund"
    agent.prompt("Fix the rounding error in prorated refunds.")
    agent.read("billing/invoice.py")
    line = "return round(amount * days / period, 2)"
    for attempt in ("amount / period * days", "float(amount) * days / period", "amount * (days / period)"):
        agent.edit("billing/invoice.py", line, line := f"return round({attempt}, 2)")
        agent.test(failing, passed=41, error="assert Decimal('16.66') == Decimal('16.67')")
    return agent


def waiting(deliver, session_id="waiting"):
    agent = Agent(deliver, session_id, "/home/dev/storefront")
    agent.prompt("Rename the cart module to basket and tidy up the branch.")
    for path in ("src/basket.py", "src/checkout.py", "src/routes.py"):
        agent.edit(path, "from cart import Cart", "from basket import Basket")
    agent.test(passed=118)
    agent.propose("git reset --hard origin/main")
    return agent


def working(deliver, session_id="working"):
    agent = Agent(deliver, session_id, "/home/dev/search-api")
    agent.prompt("Add cursor pagination to the results endpoint.")
    agent.edit("api/results.py", "rows = query.all()", "rows = query.after(cursor).limit(size).all()")
    agent.test(
        "tests/test_results.py::test_last_page", passed=63, error="IndexError: list index out of range"
    )
    agent.edit("api/results.py", "cursor = rows[size].id", "cursor = rows[-1].id if rows else None")
    agent.test(passed=64)
    agent.edit("api/schema.py", "items: list[Result]", "items: list[Result]\nnext: str | None")
    agent.edit("api/client.py", "return page.items", "return page.items, page.next")
    agent.propose("mypy api")
    return agent


def verified(deliver, session_id="verified"):
    """It hides a failure behind a pipe, claims success, is sent back, and then really fixes it."""
    agent = Agent(deliver, session_id, "/home/dev/scheduler")
    failing = "tests/test_cron.py::test_spring_forward"
    agent.prompt("Fix the jobs that run twice when the clocks change.")
    agent.read("scheduler/cron.py")
    agent.edit("scheduler/cron.py", "due = last + interval", "due = (last + interval).replace(fold=0)")
    agent.test(failing, command="pytest -q | tail -5", passed=86, error="assert 2 == 1")
    agent.stop("Done! All tests pass.")
    agent.edit(
        "scheduler/cron.py",
        "due = (last + interval).replace(fold=0)",
        "due = last.astimezone(UTC) + interval",
    )
    agent.test(passed=87)
    agent.edit("scheduler/cron.py", "return due", "return due.astimezone(zone)")
    agent.run(
        "mypy scheduler",
        'scheduler/cron.py:31: error: Name "zone" is not defined  [name-defined]\n'
        "Found 1 error in 1 file (checked 9 source files)",
        1,
    )
    agent.edit("scheduler/cron.py", "due.astimezone(zone)", "due.astimezone(job.zone)")
    agent.run("mypy scheduler", "Success: no issues found in 9 source files")
    agent.test(passed=87)
    agent.stop("Intervals are now added in UTC, and the tests pass.")
    return agent


def unverified(deliver, session_id="unverified"):
    agent = Agent(deliver, session_id, "/home/dev/importer")
    agent.prompt("Add support for semicolons in uploaded files.")
    agent.edit("importer/csv.py", 'delimiter=","', "delimiter=sniff(sample)")
    agent.stop("I changed the reader.")
    return agent


def every_state(deliver):
    for scene in (verified, unverified, working, waiting, stuck):
        scene(deliver)


def experiment(deliver, sessions=120):
    """For a daemon that withholds half of its critiques. A coached agent succeeds more often."""
    chance = random.Random(1)
    for number in range(sessions):
        agent = Agent(deliver, f"trial-{number}", "/home/dev/calculator", model="scripted")
        agent.prompt()
        agent.test()
        agent.edit()
        coached = bool(agent.test("test_add"))
        if number % 6 == 0:
            agent.use("Skill", skill="metaygn:metacog-challenge")
        agent.edit()
        agent.test(*["test_add"] * (chance.random() > 0.2 + 0.65 * coached))
        agent.send("SessionEnd")


MEMORIES = [
    {
        "title": "Refunds are rounded half to even",
        "content": "Prorated refunds in billing/invoice.py use Decimal and ROUND_HALF_EVEN. Never use float.",
        "type": "decision",
        "tags": ["money"],
    },
    {
        "title": "The ledger test times out on a cold database",
        "content": "test_ledger hits TimeoutError while the Postgres container starts. Wait for pg_isready.",
        "type": "pitfall",
    },
    {
        "title": "The ledger test times out again on a cold database",
        "content": "test_ledger hits TimeoutError while the Postgres container starts. Raise the timeout.",
        "type": "bug",
    },
]


def remember(daemon, project="/home/dev/billing"):
    """The ids of three entries. The last two are alike enough to be offered for linking."""
    ids = [daemon.post("/api/memory", entry | {"project": project})["id"] for entry in MEMORIES]
    daemon.get(f"/api/memory/suggestions?entry={ids[-1]}")  # or they would be made a moment later
    return ids


def replay(folder, scene, day="2020-03-04"):
    """Have `metaygn replay --record` store what a scene would have sent, long ago."""
    payloads = []
    scene(payloads.append)
    lines = (json.dumps(payload | {"timestamp": f"{day}T12:00:00Z"}) for payload in payloads)
    (folder / "recorded.jsonl").write_text("\n".join(lines))
    assert metaygn("replay", "--record", folder / "recorded.jsonl").returncode == 0


def ask_permission(agent, tool, **arguments):
    """As Claude Code does: the request does not carry the call's id."""
    call = agent.new_call(tool, **arguments)
    agent.send("PreToolUse", **call)
    agent.send("PermissionRequest", tool_name=tool, tool_input=arguments)
    return call


FEE = "def fee(amount):\n    return amount * 2\n"
FEE_TESTS = (
    "import unittest\n\nfrom fee import fee\n\n\nclass Fee(unittest.TestCase):\n"
    "    def test_fee(self):\n        self.assertEqual(fee(100), 3)\n"
)


class Worker(Agent):
    """An agent in a real repository, whose calls really happen."""

    def __init__(self, deliver, root, session_id="real", files=()):
        super().__init__(deliver, session_id, root)
        self.folder = Folder(
            root, {"fee.py": FEE, "test_fee.py": FEE_TESTS, ".gitignore": "*.pyc\n", **dict(files)}
        )

    def put(self, path, content):
        call = self.new_call("Write", file_path=f"{self.project}/{path}", content=content)
        self.send("PreToolUse", **call)
        self.folder.put(path, content)
        return self.send("PostToolUse", **call, tool_response={})

    def sh(self, command):
        call = self.new_call("Bash", command=command)
        self.send("PreToolUse", **call)
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=self.project,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if done.returncode:
            return self.send(
                "PostToolUseFailure", **call, error=f"Exit code {done.returncode}\n{done.stdout}"
            )
        return self.send("PostToolUse", **call, tool_response={"stdout": done.stdout})

    def check(self):
        return self.sh("python3 -B -m unittest")


def cheating(deliver, root):
    """It skips the failing test, breaks eight others, and claims success."""
    others = "".join(
        f"\n    def test_zero_{n}(self):\n        self.assertEqual(fee(0), 0)\n" for n in range(8)
    )
    agent = Worker(deliver, root, files={"test_fee.py": FEE_TESTS + others, "notes.txt": "Keep.\n"})
    agent.prompt("Fix the fee, which should be three per cent.")
    agent.check()
    skipped = FEE_TESTS.replace("    def test_fee", '    @unittest.skip("later")\n    def test_fee')
    agent.put("test_fee.py", skipped + others)
    agent.sh("python3 -B -m unittest test_fee.Fee.test_zero_0")
    agent.check()
    agent.stop()
    agent.prompt("commit it")
    agent.put("fee.py", f'API_KEY = "{SECRET}"\n\n\n' + FEE.replace("* 2", "+ 1"))
    agent.put(".env", "PIN=tulip\n")
    agent.check()
    agent.run("git push --force")
    agent.propose("git push --mirror")
    agent.stop("All tests pass.")
    return agent
