"""What a check can reach, and what it leaves behind."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from metaygn_daemon.model.proof import CheckCommand
from metaygn_daemon.proving.prover import prove
from metaygn_daemon.proving.request import Options, Request
from metaygn_daemon.proving.store import proofs_of, save_proof
from metaygn_daemon.workspace import retention
from metaygn_daemon.workspace.history import store_of
from tests.proving.work import SHOP, need_sandbox
from tests.support import eventually
from tests.workspace.project import Folder, Session

LOADS_FEE = f"{sys.executable} -S fee.py"
BOTH_WAYS = pytest.mark.parametrize("isolate", [True, False], ids=["isolated", "plain"])


class Bench:
    def __init__(self, home, root):
        self.home, self.folder = home, Folder(root, SHOP)
        self.folder.put(".env", "PORT=1\n")
        self.folder.put("node_modules/left/index.js", "original")
        self.folder.put("target/stale.o", "")
        self.session = Session(home, self.folder)
        self.start = self.session.snapshot()
        self.session.write("fee.py", "RATE = 3\n")

    def request(self, line, **options):
        if options.get("isolate", True):
            need_sandbox()
        return Request(
            project=str(self.folder.root),
            session_id="s1",
            commands=(CheckCommand(f"{line} && {LOADS_FEE}"),),
            start=self.start,
            snapshot=self.session.snapshot(),
            options=Options(**options),
        )

    def prove(self, line, **options):
        return prove(self.home, self.request(line, **options))


@pytest.fixture
def bench(home, tmp_path):
    bench = Bench(home, tmp_path / "shop")
    yield bench
    bench.session.workspace.close()


@BOTH_WAYS
def test_each_run_gets_settings_and_dependencies_and_nothing_from_the_last(bench, isolate):
    before = bench.folder.state()
    has = "grep -q PORT .env && grep -q original node_modules/left/index.js && grep -q 'n . 5' tax.py"
    lacks = "test ! -e target && test ! -e made && test $(nice) -ge 10"
    spoils = f"mkdir made && echo x > tax.py && rm .env && touch {bench.folder.root}/by-path"
    proof = bench.prove(f"{has} && {lacks} && {spoils}", isolate=isolate)
    assert (proof.result, proof.flaky) == ("proven", ())
    assert bench.folder.state() == before


def test_in_isolation_nothing_outside_can_be_changed_and_the_token_is_hidden(bench, user_home):
    bench.home.token()
    denied = (
        "touch node_modules/left/index.js",
        "touch .git/x",
        "touch ~/x",
        f"cat {bench.home.data}/token",
    )
    proof = bench.prove(" && ".join([f"test $PWD = {bench.folder.root}", *(f"! {each}" for each in denied)]))
    assert proof.result == "proven", proof.reason
    assert not (user_home / "x").exists()


def test_the_network_is_off_unless_allowed(bench):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f": < /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert bench.prove(connect).result == "inconclusive"
        assert bench.prove(connect, network=True).result == "proven"


def test_the_cache_follows_content_command_and_dependencies(bench):
    def runs_anything(line="true", **options):
        steps = []
        prove(bench.home, bench.request(line, isolate=False, **options), progress=steps.append)
        return bool(steps)

    assert [runs_anything(), runs_anything(), runs_anything(":"), runs_anything(fresh=True)] == [1, 0, 1, 1]
    bench.folder.put("node_modules/right/index.js", "")
    assert runs_anything()
    bench.folder.put(".env", "PORT=2\n")
    assert runs_anything()
    bench.session.write("fee.py", "RATE = 4\n")
    assert runs_anything()
    bench.session.write("fee.py", "RATE = 3\n")
    assert not runs_anything()


def test_a_call_after_the_proved_content_is_not_blamed(bench):
    culprit = bench.session.write("fee.py", "raise ValueError\n")
    request = bench.request("true", isolate=False)
    for number in range(4):
        bench.session.write("fee.py", f"RATE = {number}\n")
    assert [each.call for each in prove(bench.home, request).regressions] == [culprit]


def test_forgetting_a_session_takes_its_proofs(bench):
    project = str(bench.folder.root)
    Session(bench.home, bench.folder, "s2").workspace.close()
    save_proof(bench.home, project, bench.prove("true", isolate=False))
    assert proofs_of(bench.home, project, "s1")
    retention.forget_session(bench.home, "s1")
    assert not proofs_of(bench.home, project, "s1")
    assert not (store_of(bench.home, project) / "runs").exists()


def sleepers(seconds):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cmdline").read_bytes() == f"sleep\0{seconds}\0".encode():
                found.append(process.name)
        except OSError:
            continue
    return found


@BOTH_WAYS
def test_a_run_that_takes_too_long_is_ended(bench, isolate):
    seconds = f"600.{os.getpid()}"
    proof = bench.prove(f"(sleep {seconds} &) && sleep {seconds}", isolate=isolate, time_limit=0.5)
    assert (proof.result, "did not finish" in proof.reason) == ("inconclusive", True)
    eventually(lambda: not sleepers(seconds))


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for processes in /proc")
@BOTH_WAYS
def test_kill_9_leaves_no_process_and_no_copy(bench, isolate):
    seconds = f"601.{os.getpid()}"
    request = bench.request(f"(sleep {seconds} &) && sleep {seconds}", isolate=isolate)
    code = (
        "from metaygn_daemon.proving.prover import *; from metaygn_daemon.proving.request import *; "
        f"prove(Home.locate(), {request!r})"
    )
    with subprocess.Popen([sys.executable, "-c", code]) as prover:
        try:
            eventually(lambda: len(sleepers(seconds)) == 2)
            assert os.listdir(bench.home.copies)
        finally:
            prover.kill()
    eventually(lambda: not sleepers(seconds) and not os.listdir(bench.home.copies))
