"""An agent whose calls really run, in a real repository, under the real daemon."""

import json
import os
import subprocess
import sys

from metaygn_daemon.proving import sandbox
from tests.agent import FolderAgent
from tests.support import metaygn, unavailable
from tests.workspace.project import Folder

UNITTEST = "python3 -B -m unittest"


def case(name, *tests, imports="fee"):
    """A file of unittest tests, each given as its name and its one line."""
    methods = "".join(f"    def {test}(self):\n        {line}\n\n" for test, line in tests)
    return f"import unittest\n\nimport {imports}\n\n\nclass {name}(unittest.TestCase):\n{methods}"


FEE = ("test_fee", "self.assertEqual(fee.fee(2), 6)")
SHOP = {
    "fee.py": "def fee(n):\n    return n * 2\n",
    "tax.py": "def tax(n):\n    return n * 5\n",
    "test_fee.py": case("Fee", FEE),
    "test_tax.py": case("Tax", ("test_tax", "self.assertEqual(tax.tax(2), 10)"), imports="tax"),
    ".gitignore": ".env\nnode_modules/\n.venv/\ntarget/\n__pycache__/\n",
}


def need_sandbox():
    if sandbox.why_unavailable():
        unavailable(sandbox.why_unavailable())


class Worker(FolderAgent):
    def __init__(self, daemon, root, files=SHOP):
        self.variables = {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}
        super().__init__(daemon, Folder(root, files), root.name)

    def sh(self, command):
        call = self.new_call("Bash", command=command)
        self.send("PreToolUse", **call)
        done = subprocess.run(
            ["bash", "-c", f"exec 2>&1; {command}"],
            cwd=self.project,
            env=os.environ | self.variables,
            stdout=subprocess.PIPE,
            text=True,
        )
        if done.returncode:
            self.send("PostToolUseFailure", **call, error=f"Exit code {done.returncode}\n{done.stdout}")
        else:
            self.send("PostToolUse", **call, tool_response={"stdout": done.stdout})
        return call["tool_use_id"]

    def change(self, path, old, new):
        assert old in self.folder.text(path)
        return self.put(path, self.folder.text(path).replace(old, new))

    def cli(self, *arguments):
        return metaygn(*arguments, cwd=self.project, **self.variables)

    def prove(self, *arguments):
        """Whatever it finds, it must leave the working tree as it was, and no copy."""
        before = self.folder.state()
        done = self.cli("prove", "--json", *arguments)
        assert done.stdout, done.stderr
        proof = json.loads(done.stdout)
        assert done.returncode == (proof["result"] != "proven")
        assert self.folder.state() == before
        assert not os.listdir(f"{os.environ['METAYGN_HOME']}/copies")
        return proof

    def review(self):
        return json.loads(self.cli("review", "--json").stdout)
