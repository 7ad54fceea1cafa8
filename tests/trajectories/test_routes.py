import http.client
import json
import sqlite3
from contextlib import closing

import pytest

from metaygn_daemon.model.settings import TrajectorySettings
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.trajectories import open_trajectories
from tests.support import Daemon
from tests.trajectories.episodes import checked, episode, exported, key_of, record, record_many

RECORDS = 70  # more than one chunk of a download


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    with open_trajectories(Home.at(tmp_path_factory.mktemp("routes")), TrajectorySettings()) as opened:
        record_many(opened, RECORDS)
        record(opened, episode("demo", session_id="shown"), demo=True)
        yield opened


@pytest.fixture(scope="module")
def daemon(log):
    with Daemon(Home.at(log.folder.parent)) as running:
        yield running


def download(daemon, query):
    with closing(http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=60)) as connection:
        headers = {"Authorization": f"Bearer {daemon.home.token()}"}
        connection.request("GET", f"/api/trajectories/export?{query}", headers=headers)
        response = connection.getresponse()
        assert response.getheader("Content-Disposition").startswith("attachment")
        return response.read().splitlines(keepends=True)


def test_pages_go_from_the_newest_to_the_oldest(daemon):
    first = daemon.get("/api/trajectories")
    second = daemon.get(f"/api/trajectories?cursor={first['next']}")
    listed = first["trajectories"] + second["trajectories"]
    assert (len({item["id"] for item in listed}), second["next"]) == (RECORDS + 1, None)
    assert [item["demo"] for item in listed[:2]] == [True, False]
    assert listed[-1]["timestamp"].startswith("2026-01-01")


def test_a_filtered_list_leads_to_the_signed_record(daemon, log):
    (item,) = daemon.get("/api/trajectories?project=/srv/blog&until=2026-01-02&outcome=fixed")["trajectories"]
    assert (item["goal"], item["error"]) == ("Fix the total.", "assert 0 == 12")
    assert daemon.get(f"/api/trajectories/{item['id']}") == json.loads(exported(log)[1])
    assert len(daemon.get("/api/trajectories?session_id=shown")["trajectories"]) == 1


def test_downloads(daemon, log):
    reports = [
        checked(download(daemon, query), key_of(log)) for query in ("", "project=/srv/blog", "demo=true")
    ]
    assert [(report.ok, report.records) for report in reports] == [(True, RECORDS), (True, 35), (True, 1)]
    for form in "sft", "kto", "dpo", "atif":
        assert download(daemon, f"format={form}") == exported(log, form)
    assert download(daemon, "format=dpo&outcome=tampered") == []


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("?limit=0", 400),
        ("?cursor=x", 400),
        ("/export?format=csv", 400),
        ("/export?since=x", 400),
        ("/no", 404),
    ],
)
def test_bad_requests(daemon, path, status):
    found, answer = daemon.request("GET", "/api/trajectories" + path)
    assert (found, list(answer)) == (status, ["error"])


def test_an_edit_in_the_database_fails_verification_and_breaks_off_a_download(daemon):
    def replace(old, new):
        with closing(sqlite3.connect(daemon.home.database)) as database, database:
            database.execute("UPDATE trajectories SET line = CAST(replace(line, ?, ?) AS BLOB)", (old, new))

    replace("sum_69", "edited")
    assert daemon.get("/api/trajectories/verify")["problem"]["line"] == RECORDS
    with pytest.raises((http.client.IncompleteRead, ConnectionError)):
        download(daemon, "format=atif")
    replace("edited", "sum_69")
    report = daemon.get("/api/trajectories/verify")
    assert (report["ok"], report["records"]) == (True, RECORDS)
