"""What leaves a machine, what reaches the others, and what a cut or a restored database does to that."""

import itertools
import json
import shutil
import subprocess

import msgspec
import pytest

from metaygn_daemon.memory.shapes import Record
from metaygn_daemon.memory.store import reading, writing
from metaygn_daemon.store import removal
from metaygn_daemon.store.checkouts import note_checkout
from metaygn_daemon.store.lessons import Lessons
from metaygn_daemon.team import sending
from metaygn_daemon.team.server import Server
from metaygn_daemon.team.state import State
from tests.team.members import SHOP
from tests.trajectories.episodes import files_holding

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def titles(team):
    return sorted(title for (title,) in team.sql("SELECT title FROM documents WHERE kind = 'note'"))


def exported_ids(member):
    return [line["id"] for line in member.export() if line["record"] == "trajectory"]


def test_joining_sends_nothing_and_sharing_sends_only_that_project(team):
    alice = team.member("alice")
    payroll = alice.clone("payroll")
    for project in payroll, alice.project:
        alice.learn(project.name, project=project)
        alice.note(f"About {project.name}", "Some words.", project=project)
        alice.record(project.name, project=project, goal=f"Mend {project.name}.")
    assert alice.sync() == (0, 0)
    assert "Add --yes" in alice.run("team", "share", status=2)
    assert alice.sync() == (0, 0)

    said = alice.run("team", "share", "--yes")
    assert all(part in said for part in (SHOP, "1 lesson:", "1 note:", "No trajectories"))
    assert titles(team) == ["About shop"]
    assert "Mend shop." not in team.text()

    assert "1 trajectory:" in alice.run("team", "share", "--trajectories", "--yes")
    assert "Mend shop." in team.text()
    assert "payroll" not in team.text()


def test_a_dry_run_shows_the_rows_that_then_leave(team, bob):
    bob.learn("total")
    bob.note("Rounding", "Fees round half up.")
    bob.record("one")
    rows = [json.loads(line) for line in bob.run("team", "share", "--trajectories", "--dry-run").splitlines()]
    assert [row["kind"] for row in rows] == ["lesson", "lesson-note", "note", "trajectory"]
    assert bob.sync() == (0, 0)

    bob.run("team", "share", "--trajectories", "--yes")
    lesson, lesson_note, note, trajectory = (row["row"] for row in rows)
    assert team.sql("SELECT fixes::json FROM lessons") == [(lesson,)]
    assert team.sql("SELECT content FROM documents ORDER BY id") == [
        (lesson_note["content"],),
        (note["content"],),
    ]
    assert team.sql("SELECT convert_from(line, 'UTF8')::json FROM trajectories") == [(trajectory,)]


def test_a_note_leaves_only_if_a_person_added_or_marked_it(team, alice):
    alice.note("Typed", "By a person.")
    alice.note("Kept", "By a person, for nobody else.", tags=("private",))
    alice.note("In a session", "By an agent.", session_id="s1")
    alice.note("Marked by itself", "By an agent, over MCP.", by_agent=True, tags=("db, Team",))
    alice.note("Ingested", "From a file.", source="/docs/a.md")
    task = alice.note("Task", "Left by a task.", source="task:1", session_id="s1")
    alice.sync()
    assert titles(team) == ["Typed"]

    alice.edit_note(task, tags=("team",))
    alice.sync()
    assert titles(team) == ["Task", "Typed"]
    alice.edit_note(task, tags=())
    alice.sync()
    assert titles(team) == ["Typed"]


def test_text_is_redacted_again_as_it_leaves(team, alice, user_home, monkeypatch):
    """As if an earlier version had missed the secret."""
    with monkeypatch.context() as patch:
        patch.setattr("metaygn_daemon.memory.store.writing.redact", str)
        patch.setattr("metaygn_daemon.store.trajectories.redact", str)
        alice.note("Deploy", f"Use {TOKEN} from {user_home}/bin.\0")
        alice.learn("login", f"ran «login {TOKEN}»", commands=(f"login {TOKEN}",))
        alice.record("leaky", goal=f"Log in with {TOKEN}.")
    alice.record("clean")
    assert "Not 1 more" in alice.run("team", "share", "--yes")
    assert "Use [REDACTED] from ~/bin." in team.text()
    assert TOKEN[4:].lower() not in team.text().lower()
    assert len(exported_ids(alice)) == 1


def test_a_value_from_the_projects_env_file_does_not_leave(team, alice):
    alice.note("Staging", "Log in with plum-tractor-91-velvet, twice.")
    alice.project = alice.clone("unread", "https://example.com/acme/shop")
    (alice.project / ".env").write_text("DB_PASSWORD=plum-tractor-91-velvet\n")
    alice.sync()
    assert team.sql("SELECT content FROM documents") == [("Log in with [REDACTED], twice.",)]


def test_a_project_is_known_by_its_repository(alice, bob):
    alice.learn("total", project=alice.clone("second-clone", "git@example.com:Acme/shop.git"))
    alice.sync(), bob.sync()
    assert bob.lesson_for("total").author == "alice"
    bob.project = bob.clone("fork", "https://example.com/bob/shop")
    assert bob.lesson_for("total") is None
    assert "remote" in bob.run("team", "share", "--yes", cwd=bob.folder, status=1)


def test_a_project_can_be_named_by_its_url(alice):
    alice.record("one")
    alice.sync()
    assert "exported 1 record" in alice.run(
        "team", "export", "--format", "atif", "--project", f"https://{SHOP}"
    )
    said = alice.run("team", "unshare", f"https://dev:{TOKEN}@{SHOP}.git")
    assert said.strip() == f"{SHOP} is no longer shared."


def give_shops_remote(member, folder):
    subprocess.run(["git", "init", "-q", folder], check=True)
    subprocess.run(["git", "-C", folder, "config", "remote.origin.url", f"https://{SHOP}"], check=True)
    with member.database() as db:
        note_checkout(db, str(folder), SHOP)


@pytest.mark.parametrize("was_a_repository", [True, False])
def test_a_folders_past_under_another_name_leaves_only_once_it_is_shown(team, alice, was_a_repository):
    folder = alice.clone("work") if was_a_repository else alice.folder / "work"
    alice.learn("payroll", project=folder)
    alice.note("Payroll", "Who earns what.", project=folder)
    alice.record("one", project=folder, goal="Mend the payroll.")
    alice.note("Before", "Of the shop.")
    give_shops_remote(alice, folder)
    alice.note("After", "Of the shop too.", project=folder)
    alice.sync()
    assert "payroll" not in team.text().lower()
    assert titles(team) == ["After", "Before"]
    assert f"Held back the work in {folder} and 1 note" in alice.run("team", "status")

    assert "Who earns what." in alice.run("team", "share", "--dry-run")
    assert f"That includes the work in {folder}" in alice.run("team", "share", status=2)
    assert alice.sync() == (0, 0)
    alice.run("team", "share", "--yes")
    assert all(text in team.text() for text in ("test_payroll", "Who earns what.", "Mend the payroll."))
    assert "Held back" not in alice.run("team", "status")


def test_notes_from_before_a_project_had_a_remote_are_shown_and_shared(team, bob):
    subprocess.run(["git", "-C", bob.project, "remote", "remove", "origin"], check=True)
    bob.note("Early", "Some words.")
    assert "git remote add" in bob.run("team", "share", "--yes", status=1)
    give_shops_remote(bob, bob.project)
    assert "1 note:" in bob.run("team", "share", "--yes")
    assert titles(team) == ["Early"]


def test_a_file_that_two_merged_projects_ingested_does_not_pass_for_typed(team, alice):
    copy = alice.clone("copy")
    for project in alice.project, copy:
        alice.note("Ingested", "From a file.", project=project, source="/docs/a.md")
    give_shops_remote(alice, copy)
    alice.note("Typed", "By a person.", project=copy)
    alice.run("team", "share", "--yes")
    assert titles(team) == ["Typed"]


def test_an_export_of_the_memory_keeps_what_is_for_the_team(team, alice):
    entries = [alice.note(title, "By an agent.", by_agent=True) for title in ("Unmarked", "Marked")]
    alice.edit_note(entries[1], tags=("team",))
    with alice.memory() as db:
        exported = [msgspec.to_builtins(reading.full_entry(db, entry)) for entry in entries]
        writing.delete(db, entries)
        for entry in exported:
            record = msgspec.convert({name: value for name, value in entry.items() if value}, Record)
            writing.add(db, writing.prepare(record), 1_767_268_800)
    alice.sync()
    assert titles(team) == ["Marked"]


def test_an_excluded_project_stays_here(team, alice):
    alice.learn("total")
    alice.sync()
    with alice.home.settings_file.open("a") as settings:
        settings.write('\n[trajectories]\nexclude_projects = ["shop"]')
    alice.sync()
    assert "make assets" not in team.text()
    assert "exclude_projects" in alice.run("team", "share", "--yes", status=1)


def _forget_project(alice):
    with alice.log() as log, alice.database() as db:
        log.erase_project(str(alice.project))
        removal.remove_traces(db, [], str(alice.project))
    alice.delete_note(1)


def _delete_each(alice):
    alice.run("lessons", "delete", alice.lessons()[0]["id"])
    assert "at the next sync" in alice.run("erase", *exported_ids(alice))
    alice.delete_note(1)


@pytest.mark.parametrize(
    "take_back",
    [
        _delete_each,
        _forget_project,
        lambda alice: alice.run("team", "unshare"),
        lambda alice: alice.run("team", "leave"),
        lambda alice: alice.run(
            "team", "remove", "alice", "--yes", "--url", alice.url.replace("alice", "admin")
        ),
    ],
    ids=["delete", "forget", "unshare", "leave", "remove"],
)
def test_a_deletion_reaches_the_server_and_the_others(team, alice, bob, take_back, request):
    alice.learn("total", "ran «make zebra»")
    alice.note("Zebra", "A zebra.")
    alice.record("one", goal="Feed the zebra.")
    assert alice.sync() == (3, 0)
    assert bob.sync() == (0, 1)

    take_back(alice)
    is_out = request.node.callspec.id in ("leave", "remove")
    alice.run("team", "sync", status=int(is_out))
    with bob.database():  # as his daemon has, so that closing it does not empty the write-ahead log
        bob.sync()
        assert not files_holding(bob.home.data, "zebra")
    assert "zebra" not in team.text().lower()
    assert bob.lessons() == []
    assert "exported 0 records" in bob.run("team", "export")


def test_how_a_lesson_fares_is_counted_over_the_team(team, alice, bob):
    carol = team.member("carol")
    bob.run("team", "share", "--yes")
    alice.learn("total")
    alice.sync(), bob.sync()
    with bob.database() as db:
        for _ in range(3):
            Lessons(db).count_telling(Lessons(db).best(str(bob.project), "total"), helped=False)
    bob.sync(), alice.sync(), carol.sync()
    assert bob.lesson_for("total") is carol.lesson_for("total") is None
    assert [(each["told"], each["withheld"]) for each in carol.lessons()] == [(3, "it has seldom helped")]
    assert "helped 0 of 3 more" in alice.run("lessons")

    carol.run("team", "mute", "bob")
    assert carol.lesson_for("total").author == "alice"


def test_the_statements_of_a_sync_follow_what_changed(alice, bob, monkeypatch):
    def cost():
        """Statements sent, and rows that came back."""
        answers, rows = [], Server.rows
        with monkeypatch.context() as patch:
            patch.setattr(Server, "rows", lambda *given: answers.append(rows(*given)) or answers[-1])
            synced = alice.sync(), bob.sync()
        return synced, len(answers), sum(map(len, answers))

    def add(numbers):
        for number in numbers:
            alice.learn(f"failure{number}")
            alice.note(f"Note {number}", "Some words.")
        alice.record(*numbers)

    add([0])
    cost()
    add([1])
    one_among_few, nothing_among_few = cost(), cost()
    add(range(2, 20))
    cost()
    add([20])
    assert one_among_few[0] == ((3, 0), (0, 1))
    assert (cost(), cost()) == (one_among_few, nothing_among_few)


class CutError(BaseException):
    """As the death of the process: nothing handles it."""


def test_a_sync_cut_at_any_point_loses_and_doubles_nothing(team, alice, bob, monkeypatch):
    """The cut comes before, and then after, each commit on the server and each step of the local record."""
    rows, steps = Server.rows, itertools.count()

    def cutting(function, counts=lambda *_: True):
        def cut(*given):
            is_a_step = counts(*given)
            if is_a_step and next(steps) == point:
                raise CutError
            result = function(*given)
            if is_a_step and next(steps) == point:
                raise CutError
            return result

        return cut

    lesson = note = None
    for point in itertools.count():
        if lesson:
            alice.run("lessons", "delete", lesson.id)
            alice.delete_note(note)
            with alice.log() as log:
                log.erase_session("session")
        lesson, note = alice.learn(f"failure{point}"), alice.note(f"Note {point}", "Some words.")
        alice.record(point)
        steps = itertools.count()
        with monkeypatch.context() as patch:
            patch.setattr(Server, "rows", cutting(rows, lambda _, statement, *__: statement == "COMMIT"))
            patch.setattr(State, "finish", cutting(State.finish))
            try:
                alice.sync()
                break
            except CutError:
                pass
        bob.sync(), alice.sync(), bob.sync()
        assert [each["subject"] for each in bob.lessons()] == [lesson.subject]
        assert titles(team) == [f"Note {point}"]
        assert team.sql("SELECT count(*) FROM passages") == [(2,)]
        assert len(exported_ids(bob)) == 1
    assert point > 15


def test_what_is_deleted_after_a_cut_does_not_stay_on_the_server(team, alice, monkeypatch):
    """The server has it, and this machine never learned that."""
    note = alice.note("Zebra", "A zebra.")
    with monkeypatch.context() as patch:
        patch.setattr(State, "note_written", lambda *_: pytest.fail("cut"))
        with pytest.raises(pytest.fail.Exception):
            alice.sync()
    assert titles(team) == ["Zebra"]
    alice.delete_note(note)
    alice.sync()
    assert titles(team) == []


def test_a_slow_transaction_is_not_skipped(team, alice, bob, monkeypatch):
    """Alice's write begins before Carol's, and commits after Bob has read Carol's."""
    carol = team.member("carol")
    carol.run("team", "share", "--yes")
    alice.learn("slow"), carol.learn("quick")
    write = sending.Sender._write

    def write_slowly(*given):
        write(*given)
        monkeypatch.setattr(sending.Sender, "_write", write)
        carol.sync(), bob.sync()
        assert [each["author"] for each in bob.lessons()] == ["carol"]

    monkeypatch.setattr(sending.Sender, "_write", write_slowly)
    alice.sync(), bob.sync()
    assert sorted(each["author"] for each in bob.lessons()) == ["alice", "carol"]


def test_a_server_restored_from_a_backup_is_brought_up_to_date(team, alice, bob):
    deleted = alice.learn("deleted")
    alice.sync()
    team.copy(team.database, "backup")
    alice.run("lessons", "delete", deleted.id)
    alice.learn("later"), alice.record("later")
    alice.sync(), bob.sync()

    team.copy("backup", team.database)
    for number in range(3):
        alice.learn(f"latest{number}")
        alice.sync()
    bob.sync()
    assert {each["subject"] for each in bob.lessons()} == {each["subject"] for each in alice.lessons()}
    assert len(exported_ids(bob)) == 1


def test_a_home_restored_from_a_backup_is_the_truth_again(team, alice, bob):
    alice.learn("earlier"), alice.record("earlier")
    alice.sync()
    shutil.copytree(alice.home.data, alice.folder / "backup")
    alice.learn("later"), alice.note("Later", "Some words."), alice.record("later")
    alice.sync(), bob.sync()

    shutil.rmtree(alice.home.data)
    shutil.copytree(alice.folder / "backup", alice.home.data)
    alice.record("instead")
    alice.sync(), bob.sync()
    assert [each["subject"] for each in bob.lessons()] == ["test_earlier"]
    assert titles(team) == []
    assert "history was rewritten" in bob.run("team", "export", status=1)
    bob.run("team", "trust", "alice")
    assert len(exported_ids(bob)) == 2


def test_the_server_killed_in_the_middle_of_a_sync(team, alice, bob, monkeypatch):
    monkeypatch.setattr(sending, "KEYS_PER_WRITE", 2)
    for number in range(5):
        alice.learn(f"failure{number}"), alice.note(f"Note {number}", "Some words.")
    alice.record(*range(5))
    write, calls = sending.documents.write, itertools.count()

    def write_and_kill(*given):
        write(*given)
        if next(calls) == 7:
            team.postgres.kill()

    monkeypatch.setattr(sending.documents, "write", write_and_kill)
    try:
        assert "connection to the team's server was lost" in alice.run("team", "sync", status=1)
        alice.learn("offline")
        assert "down or out of reach" in alice.run("team", "sync", status=1)
        assert "down or out of reach" in alice.run("status", status=1)
    finally:
        team.postgres.start()
    assert titles(team) == ["Note 0", "Note 1"]
    alice.sync(), bob.sync()
    assert titles(team) == [f"Note {number}" for number in range(5)]
    assert len(bob.lessons()) == 6
    assert len(set(exported_ids(bob))) == 5
    assert alice.json("team", "status")["problem"] == ""
