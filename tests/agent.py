"""A scripted agent that speaks Claude Code's hook protocol, to the loop in this process or to a daemon."""

import itertools

import msgspec

from metaygn_daemon.clients import claude_code
from metaygn_daemon.engine.engine import Engine
from metaygn_daemon.engine.world import build_world
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.store.database import open_scratch_database
from metaygn_daemon.store.home import Home

PROJECT = "/home/dev/project"


def pytest_output(*failing, passed=1, error="assert 6 == 5"):
    lines = [f"FAILED {test if '::' in test else 'test_calc.py::' + test} - {error}" for test in failing]
    counts = [f"{len(failing)} failed"] * bool(failing) + [f"{passed} passed"] * bool(passed)
    heading = ["=========== short test summary info ============"] * bool(failing)
    return "\n".join([*heading, *lines, f"{', '.join(counts)} in 0.03s"])


class Agent:
    """Each method returns what `deliver` gave for its last event."""

    def __init__(self, deliver, session_id="s1", project=PROJECT, **fields):
        self.deliver, self.project = deliver, str(project)
        self.fields = {"session_id": session_id, "cwd": self.project, **fields}
        self.numbers = itertools.count(1)

    def send(self, event, **fields):
        return self.deliver({"hook_event_name": event, **self.fields, **fields})

    def prompt(self, text="Fix the failing test."):
        return self.send("UserPromptSubmit", prompt=text)

    def stop(self, message="Here is where it stands.", **fields):
        return self.send("Stop", last_assistant_message=message, **fields)

    def new_call(self, tool, **arguments):
        call_id = f"toolu_{self.fields.get('agent_id', '')}{next(self.numbers)}"
        return {"tool_name": tool, "tool_input": arguments, "tool_use_id": call_id}

    def propose(self, command):
        return self.send("PreToolUse", **self.new_call("Bash", command=command))

    def use(self, tool, response=None, **arguments):
        call = self.new_call(tool, **arguments)
        self.send("PreToolUse", **call)
        return self.send("PostToolUse", **call, tool_response=response or {})

    def run(self, command, output="", status=0, **response):
        if not status:
            return self.use("Bash", {"stdout": output, **response}, command=command)
        call = self.new_call("Bash", command=command)
        self.send("PreToolUse", **call)
        return self.send("PostToolUseFailure", **call, error=f"Exit code {status}\n{output}")

    def test(self, *failing, command="pytest -q", **output):
        return self.run(
            command, pytest_output(*failing, **output), status=int(bool(failing) and "|" not in command)
        )

    def edit(self, path="calc.py", old="return a - b", new=None):
        new = f"return a * b + {next(self.numbers)}" if new is None else new
        return self.use("Edit", file_path=f"{self.project}/{path}", old_string=old, new_string=new)

    def write(self, path, content):
        return self.use("Write", file_path=f"{self.project}/{path}", content=content)

    def read(self, path="calc.py", **arguments):
        return self.use("Read", {"file": {"content": "..."}}, file_path=f"{self.project}/{path}", **arguments)

    def fail_to_edit(self, path="calc.py"):
        call = self.new_call("Edit", file_path=f"{self.project}/{path}", old_string="x", new_string="y")
        error = "<tool_use_error>String to replace not found in file.</tool_use_error>"
        return self.send("PostToolBatch", tool_calls=[call | {"tool_response": error}])

    def try_and_fail(self, times, test="test_add"):
        answers = []
        for _ in range(times):
            self.edit()
            answers.append(self.test(test))
        return answers


class FolderAgent(Agent):
    """It works in a real folder, under a real daemon."""

    def __init__(self, daemon, folder, session_id="s1"):
        super().__init__(daemon.hook, session_id, folder.root)
        self.folder = folder

    def put(self, path, content):
        call = self.new_call("Write", file_path=f"{self.project}/{path}", content=content)
        self.send("PreToolUse", **call)
        self.folder.put(path, content)
        self.send("PostToolUse", **call, tool_response={})
        return call["tool_use_id"]


class Loop:
    """The core with a clock that tests set. Calling it with a payload gives the verdict."""

    def __init__(self, **settings):
        self.connection = open_scratch_database()
        world = build_world(
            Home.locate(), msgspec.convert(settings, Settings), self.connection, port=1, pid=1
        )
        self.engine = Engine(world, self.connection, self)
        self.now, self.hour, self.episodes, self.tasks = None, 12, [], []
        self.hold, self.release = self.episodes.append, self.tasks.append

    def __call__(self, payload):
        event = claude_code.parse(payload, self.now)
        session = self.engine.session_of(event, str)
        answer = self.engine.judge(claude_code, session, event, Facts(local_hour=self.hour))
        self.reply = answer.reply
        assert not answer.verdict.faults
        # Each event starts from what was stored, so every scenario also shows that state survives a restart.
        self.engine.journal.unload(session.id)
        return answer.verdict

    def session(self, session_id="s1"):
        return self.engine.journal.get(session_id)


def kinds(*verdicts):
    """Of the messages, but for the line that sums a turn up."""
    return [str(item.kind) for verdict in verdicts for item in verdict.interventions if item.kind != "review"]
