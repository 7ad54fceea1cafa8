"""The process in which the daemon's proofs run. It reads a job, and prints each result once it is stored."""

import os
import sys
import threading
from contextlib import closing
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from metaygn_daemon.engine import proven_fixes
from metaygn_daemon.engine.check_facts import load_declared
from metaygn_daemon.engine.proving import place_of, start_of
from metaygn_daemon.proving.approvals import approval_of
from metaygn_daemon.proving.prover import prove
from metaygn_daemon.proving.request import Request
from metaygn_daemon.proving.store import save_proof
from metaygn_daemon.store.database import open_database
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.journal import Journal
from metaygn_daemon.store.settings_file import load_settings
from metaygn_daemon.workspace.history import History


class Job(Struct):
    data: str
    config: str
    request: Request  # with no start yet
    variables: dict[str, str]  # in place of the daemon's own


def main() -> None:
    job = msgspec.json.decode(sys.stdin.buffer.readline(), type=Job)
    threading.Thread(target=_end_with_daemon, daemon=True).start()
    os.environ.clear()
    os.environ.update(job.variables)
    home, project = Home(Path(job.data), Path(job.config)), job.request.project
    with closing(History.open(home, project)) as history:
        start = start_of(history, job.request.session_id)
    declared = load_declared(place_of(project))
    # The stop is waiting, so the result comes first. The thorough proof finds those runs in the cache.
    for thorough in (False, True):
        request = structs.replace(job.request, start=start, automatic=True, thorough=thorough)
        proof = prove(home, request, declared, lambda _: _end_if_unwanted(home, job.request))
        _end_if_unwanted(home, request)
        save_proof(home, project, proof)
        print(proof.result, flush=True)
        if not any(command.checks for command in proof.commands):
            return
    with closing(open_database(home.database)) as connection:
        session = Journal(connection).get(proof.session_id)
        proven_fixes.keep(home, load_settings(home), connection, session, proof)


def _end_if_unwanted(home: Home, request: Request) -> None:
    """The approval may have been revoked meanwhile, or the session forgotten."""
    if not (approval_of(home, request.project) and History.exists(home, request.project)):
        sys.exit()
    with closing(History.open(home, request.project)) as history:
        if not history.has_session(request.session_id):
            sys.exit()


def _end_with_daemon() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    main()
