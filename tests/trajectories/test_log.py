"""From a held episode to signed lines in the database and the files."""

import json
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from metaygn_daemon.model.errors import MetaygnError, NotFoundError
from metaygn_daemon.model.settings import TrajectorySettings
from metaygn_daemon.model.verdicts import Vector
from metaygn_daemon.store import signed_log, trajectories
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.trajectories import open_trajectories
from metaygn_daemon.store.trajectory_files import read_folder
from metaygn_daemon.trajectories.verifier import verify
from tests.trajectories.episodes import (
    checked,
    episode,
    exported,
    files_holding,
    key_of,
    record,
    record_many,
    rows,
    sighting,
    task_of,
)


@pytest.fixture(autouse=True)
def short_files(monkeypatch):
    monkeypatch.setattr(signed_log, "SEGMENT_LINES", 3)
    monkeypatch.setattr(trajectories, "SEGMENT_LINES", 3)


def files(log):
    return sorted(log.folder.glob("*.jsonl"))


def assert_files_match(log):
    assert b"".join(path.read_bytes() for path in files(log)) == b"".join(exported(log)[:-1])
    assert verify(read_folder(log.folder), key_of(log)).problem is None


def test_an_episode_waits_for_its_task_and_takes_late_facts(log):
    log.hold(episode())
    log.hold(episode(tokens=900))
    assert log.held("task-0") == [episode(tokens=900)]
    assert (log.seal(), rows(log)) == (0, [])
    log.release(task_of(episode()))
    assert (log.seal(), log.seal(), log.waiting()) == (1, 0, 0)
    assert [row["outcome"]["tokens_consumed"] for row in rows(log)] == [900]


def test_a_release_outlives_its_process(log, home):
    log.hold(episode())
    log.release(task_of(episode()))
    with open_trajectories(home, TrajectorySettings()) as later:
        assert later.seal(tokens=lambda item: len(item.rounds) * 100) == 1
    assert rows(log)[0]["outcome"]["tokens_consumed"] == 200


def test_the_same_episode_is_recorded_once_even_after_erasure(log):
    record(log, episode())
    record(log, episode())
    log.erase_records([row["id"] for row in rows(log)])
    record(log, episode())
    assert [row["record"] for row in rows(log)] == ["erased"]


def test_faults_do_not_hold_up_other_episodes(log):
    for item in episode("bad", vector=Vector(confidence=float("nan"))), episode("good"):
        log.hold(item)
        log.release(task_of(item))
    assert (log.seal(tokens=lambda _: 1 // 0), log.seal()) == (2, 0)
    assert [(row["task_id"], row["outcome"]["tokens_consumed"]) for row in rows(log)] == [("task-good", None)]
    assert log.waiting() == 1


@pytest.mark.parametrize(
    ("pattern", "kept"),
    [
        ("/srv/shop/", ["/srv/shopping", "~/client-a"]),
        ("shop", ["/srv/shopping", "~/client-a"]),
        ("~/client-*", ["/srv/shop", "/srv/shop/api", "/srv/shopping"]),
    ],
)
def test_excluded_projects_leave_nothing(home, user_home, pattern, kept):
    with open_trajectories(home, TrajectorySettings(exclude_projects=(pattern,))) as log:
        for name, project in enumerate(
            ["/srv/shop", "/srv/shop/api", "/srv/shopping", f"{user_home}/client-a"]
        ):
            record(log, episode(str(name)), project=project)
        assert [row["project"] for row in rows(log)] == kept
        assert log.waiting() == 0


def test_demos_are_signed_in_a_log_of_their_own(log):
    record(log, episode("demo"), demo=True)
    record(log, episode("real"))
    work, demo = checked(exported(log), key_of(log)), checked(exported(log, demo=True), key_of(log))
    assert (work.ok, work.records, work.demo_records, work.checkpoint.selection) == (True, 1, 0, None)
    assert (demo.ok, demo.records, demo.demo_records) == (True, 1, 1)
    assert len(rows(log, "sft")) == 1
    assert files_holding(log.folder, "task-demo") == []


def test_the_files_are_a_private_copy_of_the_log(log, home):
    record_many(log, 7)
    assert len(files(log)) == 3
    assert_files_match(log)
    modes = {stat.S_IMODE(path.stat().st_mode) for path in [*log.folder.iterdir(), home.data / "signing.key"]}
    assert (modes, stat.S_IMODE(log.folder.stat().st_mode)) == ({0o600}, 0o700)


@pytest.mark.parametrize(
    ("which", "damage"),
    [
        (-1, lambda data: data[:-40]),
        (-1, lambda data: data.splitlines(keepends=True)[0]),
        (-1, lambda data: data + data[:40]),
        (-1, lambda data: data + data),
        (-1, lambda data: data[:-40] + bytes(40)),
        (0, lambda data: data[:100]),
        (0, lambda data: None),
    ],
    ids=["torn", "behind", "junk", "doubled", "zeroed", "old file torn", "old file gone"],
)
def test_repair_loses_and_doubles_nothing(log, home, which, damage):
    record_many(log, 8)
    path = files(log)[which]
    content = damage(path.read_bytes())
    path.unlink() if content is None else path.write_bytes(content)
    assert not verify(read_folder(log.folder)).ok
    with open_trajectories(home, TrajectorySettings()) as restarted:
        restarted.repair()
    assert_files_match(log)
    assert not list(log.folder.glob("diverged-*"))


@pytest.mark.parametrize("in_backup", [0, 2, 3])
@pytest.mark.parametrize("repaired", [True, False])
def test_an_older_database_overwrites_no_record(log, home, tmp_path, in_backup, repaired):
    record_many(log, in_backup)
    older = Home.at(tmp_path / "older")
    shutil.copytree(home.data, older.data)
    record_many(log, 7 - in_backup, start=in_backup)
    signed = set(exported(log)[:-1])
    with open_trajectories(older, TrajectorySettings(folder=str(log.folder))) as restored:
        if repaired:
            restored.repair()
        record_many(restored, 8, start=10)
        assert_files_match(restored)
    assert signed <= {
        line for path in log.folder.rglob("*.jsonl") for line in path.read_bytes().splitlines(True)
    }


def test_a_new_database_leaves_an_old_one_s_files_alone(log, tmp_path):
    record_many(log, 2)
    before = {path: path.read_bytes() for path in log.folder.iterdir()}
    with open_trajectories(Home.at(tmp_path), TrajectorySettings(folder=str(log.folder))) as other:
        record_many(other, 1)
        other.repair()
    assert {path: path.read_bytes() for path in before} == before


def test_an_unusable_folder_loses_nothing(log):
    log.folder.write_text("in the way")
    with pytest.raises(MetaygnError, match="safe in the database"):
        record_many(log, 1)
    log.folder.unlink()
    record_many(log, 4, start=1)
    assert len(rows(log)) == 5
    assert_files_match(log)


def test_writers_on_separate_connections_make_one_log(log, home):
    def write(number):
        with open_trajectories(home, TrajectorySettings()) as own:
            record_many(own, 10, start=number * 10)
            own.rotate_key()
            own.erase_records(
                [next(row["id"] for row in rows(own) if row.get("task_id") == f"task-{number * 10}")]
            )

    first_key = key_of(log)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    report = checked(exported(log), first_key)
    assert (report.problem, report.records, report.erased) == (None, 36, 4)
    assert_files_match(log)


def test_erasure_reaches_the_database_and_every_folder_ever_used(log, home, user_home):
    record_many(log, 5)
    with open_trajectories(home, TrajectorySettings(folder="~/moved")) as moved:
        moved.repair()
        assert len(files_holding(user_home, "sum_1")) >= 3
        before = rows(moved)[1]
        assert moved.erase_records([before["id"]]) == 1
        assert files_holding(user_home, "sum_1") == files_holding(user_home, before["proof"]["salt"]) == []
        assert_files_match(moved)
    report = checked(exported(log), key_of(log))
    assert (report.ok, report.records, report.erased) == (True, 4, 1)


def test_erasing_a_session_or_a_project_takes_unsigned_episodes_too(log, user_home):
    record(log, episode("a", session_id="one"))
    record(log, episode("b", session_id="two"), project=f"{user_home}/app")
    record(log, episode("c", session_id="three"))
    log.hold(episode("d", session_id="one"))
    log.hold(late := episode("e", session_id="two"))
    log.release(task_of(late, project=f"{user_home}/app"))
    assert (log.erase_session("one"), log.erase_project(f"{user_home}/app")) == (1, 1)
    assert [row.get("session_id") for row in rows(log)] == [None, None, "three"]
    assert log.waiting() == 0


def test_one_unknown_id_erases_nothing(log):
    record_many(log, 1)
    with pytest.raises(NotFoundError, match="no record has the id typo"):
        log.erase_records([rows(log)[0]["id"], "typo"])
    assert json.loads(exported(log)[0])["record"] == "trajectory"


def test_no_page_of_the_database_keeps_erased_text(log, home):
    """Rows of many sizes make SQLite move cells between pages, which can leave copies behind."""
    for number in range(150):
        output = f"secret-{number % 2}-" * (1 + number * 7 % 90)
        item = episode(str(number), rounds=[sighting(output=output)], session_id=f"s{number % 2}")
        log.hold(item)
        log.release(task_of(item))
    while log.seal(50):
        pass
    assert log.erase_session("s1") == 75
    assert "metaygn.db" in files_holding(home.data, "secret-0")
    assert files_holding(home.data, "secret-1") == []
