"""A member's machine: a home and a clone, driven in this process."""

import json
import subprocess
from contextlib import closing, contextmanager

from metaygn_daemon.memory import notebook
from metaygn_daemon.memory.operations import Numbered
from metaygn_daemon.memory.search.ranking import Search
from metaygn_daemon.memory.shapes import Changes, Record
from metaygn_daemon.memory.store import writing
from metaygn_daemon.model.learning import Lesson
from metaygn_daemon.store.checkouts import note_checkout
from metaygn_daemon.store.database import open_database, transaction
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.lessons import Lessons
from metaygn_daemon.store.projects import repository_of
from metaygn_daemon.store.settings_file import load_settings
from metaygn_daemon.store.trajectories import open_trajectories
from metaygn_daemon.team.operations import TeamOperations
from tests.memory.helper import configure
from tests.trajectories.episodes import episode, record

SHOP = "example.com/acme/shop"


class Member:
    def __init__(self, url, folder, run, monkeypatch):
        self.url, self.folder, self.home = url, folder, Home.at(folder / "home")
        self._run, self._monkeypatch = run, monkeypatch
        configure(self.home, model="none")
        self.project = self.clone("shop")

    def clone(self, name, remote=None):
        folder = self.folder / name
        remote = remote or f"https://example.com/acme/{name}.git"
        subprocess.run(["git", "init", "-q", folder], check=True)
        subprocess.run(["git", "-C", folder, "remote", "add", "origin", remote], check=True)
        with self.database() as db:
            note_checkout(db, str(folder), repository_of(folder))
        return folder

    def run(self, *arguments, cwd=None, status=0):
        self._monkeypatch.setenv("METAYGN_HOME", str(self.home.data))
        self._monkeypatch.chdir(cwd or self.project)
        return self._run(*map(str, arguments), status=status)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).splitlines()[-1])

    def sync(self):
        """How many rows were sent and received."""
        return tuple(self.json("team", "sync").values())

    def export(self, *options):
        self.run("team", "export", "-o", self.folder / "export", *options)
        return [json.loads(line) for line in (self.folder / "export").read_bytes().splitlines()]

    def database(self):
        return closing(open_database(self.home.database))

    def learn(self, signature, fix="ran «make assets»", project=None, **fields):
        lesson = Lesson(str(project or self.project), signature, f"test_{signature}", fix, **fields)
        with self.database() as db:
            Lessons(db).add("session", lesson)
        return lesson

    def lesson_for(self, signature):
        """What an agent would be told."""
        with self.database() as db:
            return Lessons(db).best(str(self.project), signature)

    def lessons(self):
        return self.json("lessons")["lessons"]

    @contextmanager
    def memory(self):
        with closing(notebook.open_notebook(self.home.data / "memory.db")) as db, transaction(db):
            yield db

    def note(self, title, content, project=None, **fields):
        entry = Record(title=title, content=content, project=str(project or self.project), **fields)
        with self.memory() as db:
            return writing.add(db, writing.prepare(entry), 1_767_268_800).id

    def edit_note(self, entry, **changes):
        with self.memory() as db:
            writing.edit(db, entry, Changes(**changes), 1_767_268_800)

    def delete_note(self, entry):
        with self.memory() as db:
            writing.delete(db, [entry])

    def log(self):
        return open_trajectories(self.home, load_settings(self.home).trajectories)

    def record(self, *names, project=None, **task):
        with self.log() as log:
            for name in names:
                record(log, episode(str(name)), project=str(project or self.project), **task)

    @contextmanager
    def worker(self):
        with closing(TeamOperations(self.home, load_settings(self.home).memory)) as operations:
            yield _Worker(operations, str(self.project))

    def search(self, query, **filters):
        with self.worker() as worker:
            return worker.titles(query, **filters)


class _Worker:
    def __init__(self, operations, project):
        self._operations, self._project = operations, project

    def search(self, query, **filters):
        return self._operations.search_team(Search(q=query, **{"project": self._project} | filters))

    def titles(self, query, **filters):
        return [hit.title for hit in self.search(query, **filters)["results"]]

    def read(self, hit):
        return self._operations.read_team_note(Numbered(int(hit.id.removeprefix("team:"))))
