"""Saves what this version stores, installs and answers, for every later one to keep working.

    python -m tests.compat.record_home

Run it last before a release. It replaces fixtures/VERSION, and works in a mount namespace so that no path of
the machine gets in. The keys and tokens in the result are throwaways.
"""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from metaygn_daemon import __version__
from metaygn_daemon.clients.install import INSTALLERS
from metaygn_daemon.model.resources import bundled
from metaygn_daemon.store.home import Home
from tests.agent import Agent
from tests.compat import surface
from tests.own_disk import with_own_disk
from tests.support import Daemon, eventually, metaygn

HOMES = Path(__file__).with_name("fixtures")
DISK = Path("/srv")
NOTES = DISK / "project" / "notes.txt"
NOTES_BEFORE, NOTES_AFTER = "Hours of work.\n", "Overwritten.\n"
SETTINGS = """\
[journal]
retention_days = 0

[guard]
off = ["git.stash-drop"]

[[guard.rules]]
id = "team.deploy"
verdict = "deny"
reason = "Deploys go through CI."
commands = ["make deploy"]

[memory]
model = "none"
"""
ROUTES = (
    "/health",
    "/api/status",
    "/api/sessions",
    "/api/sessions/solved",
    "/api/sessions/solved/events",
    "/api/sessions/live",
    "/api/ledger?session_id=unfinished",
    "/api/learning",
    "/api/proxy",
    "/api/trajectories",
    "/api/memory",
    "/api/memory/search?q=locking",
    "/api/memory/stats",
)


def work(daemon):
    solved = Agent(daemon.hook, "solved", model="some-model")
    solved.prompt()
    solved.try_and_fail(3)
    solved.edit(new="return a + b")
    solved.test()
    solved.stop("All tests pass.")
    eventually(lambda: daemon.get("/api/trajectories")["trajectories"])
    metaygn("key", "--rotate").check_returncode()

    unfinished = Agent(daemon.hook, "unfinished")
    unfinished.prompt("Make division safe.")
    unfinished.propose("git reset --hard")
    unfinished.try_and_fail(2, "test_divide")
    note = {"title": "Import deadlock", "content": "Sort rows by id before locking them.", "tags": ["keep"]}
    daemon.post("/api/memory", note | {"type": "bug", "project": solved.project})


def overwrite_notes(daemon):
    NOTES.parent.mkdir()
    NOTES.write_text(NOTES_BEFORE)
    agent = Agent(daemon.hook, "overwriting", NOTES.parent)
    agent.prompt("Tidy the notes.")
    call = agent.new_call("Write", file_path=str(NOTES), content=NOTES_AFTER)
    agent.send("PreToolUse", **call)
    NOTES.write_text(NOTES_AFTER)
    agent.send("PostToolUse", **call, tool_response={})
    agent.stop()


def save_home(home, folder):
    databases = [home.database, home.memory_database, *home.snapshots.glob("*/*.db")]
    for database in databases:
        copy = folder / database.relative_to(home.data)
        copy.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(database)) as connection:
            connection.execute("VACUUM INTO ?", (str(copy),))
    for name in ("config.toml", "signing.key"):
        shutil.copyfile(home.data / name, folder / name)
    (folder / "signing.pub").write_text(metaygn("key").stdout)
    (folder / "export.jsonl").write_text(metaygn("export").stdout)
    (folder / "memory.jsonl").write_text(metaygn("memory", "export", "--all-projects").stdout)


def answers(daemon, routes):
    """With a task open, since those of the stored sessions end as time passes."""
    live = Agent(daemon.hook, "live")
    live.prompt()
    live.test("test_subtract")
    return {route: daemon.get(route) for route in routes}


def save_answers(daemon, folder):
    (folder / "answers.json").write_text(json.dumps(answers(daemon, ROUTES)) + "\n")


def placeholders(user_home):
    """For the paths in what `install` writes."""
    return {"@USER@": str(user_home), "@PYTHON@": sys.executable, "@HOOKS@": str(bundled("hooks"))}


def save_installation(user_home, folder):
    """Every file that `install` leaves in an empty home folder, but for the many copies of skills."""
    user_home.mkdir()
    variables = {"HOME": str(user_home), "METAYGN_HOME": str(user_home / "metaygn")}
    metaygn("install", *INSTALLERS, **variables).check_returncode()
    files = {}
    for path in sorted(user_home.rglob("*")):
        if path.is_file() and "skills" not in path.parts:
            text = path.read_text()
            for placeholder, value in placeholders(user_home).items():
                text = text.replace(value, placeholder)
            files[str(path.relative_to(user_home))] = text
    (folder / "installed.json").write_text(json.dumps(files, indent=1) + "\n")


def record(disk):
    os.environ.clear()
    os.environ.update(PATH=os.defpath, HOME=disk, METAYGN_HOME=f"{disk}/metaygn")
    home, folder = Home.locate(), HOMES / __version__
    shutil.rmtree(folder, ignore_errors=True)
    home.data.mkdir()
    home.settings_file.write_text(SETTINGS)
    with Daemon(home) as daemon:
        overwrite_notes(daemon)
        work(daemon)
    with Daemon(home) as daemon:  # anew, as a later version finds it
        save_home(home, folder)
        save_answers(daemon, folder)
    save_installation(Path(disk, "user"), folder)
    (folder / "surface.txt").write_text(surface.as_text(surface.present()))


if __name__ == "__main__":
    from tests.compat import record_home  # by the name under which another process can import it

    with_own_disk(DISK, record_home.record, megabytes=500)
