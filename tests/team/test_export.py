"""The team's trajectories: every format, and every way of tampering with the database."""

import json

import duckdb
import pytest

from metaygn_daemon.store.keys import key_file
from metaygn_daemon.trajectories import entries
from metaygn_daemon.trajectories.records import record_id
from metaygn_daemon.trajectories.signing import Signer
from tests.team.members import SHOP
from tests.trajectories.episodes import episode

STRANGER = Signer(bytes(32))


@pytest.fixture
def alice(alice):
    """Rows 0, 2 and 3 are shared, and row 1 is of a private project."""
    alice.record("a")
    alice.record("private", project=alice.clone("payroll"))
    alice.record("b", "c")
    alice.sync()
    return alice


def line_at(team, position):
    return team.sql("SELECT line FROM trajectories WHERE position = %s", (position,))[0][0]


def forged(team, position):
    """It follows from the row before it, as anybody can arrange."""
    _, before = entries.split(json.loads(line_at(team, position - 1)))
    place = entries.Position(before.log, position, before.leaf.hex())
    body = entries.split(json.loads(line_at(team, 0)))[0] | {"goal": "Forged."}
    return entries.signed_line(body, place, bytes(16), STRANGER)[0]


def test_every_format_has_every_members_records(team, alice, bob, tmp_path):
    bob.project = bob.clone("blog")
    bob.record("d")
    bob.run("team", "share", "--trajectories", "--yes")
    alice.run("export", "--format", "sft", "--project", alice.project, "-o", tmp_path / "own")
    own = [json.loads(line) for line in (tmp_path / "own").read_bytes().splitlines()]
    rows = bob.export("--format", "sft")
    assert rows[:3] == [row | {"member": "alice", "repository": SHOP} for row in own]
    assert [row["member"] for row in rows[3:]] == ["bob"]
    for form, count in {"rl2f": 7, "kto": 8, "dpo": 4, "atif": 4}.items():
        assert len(bob.export("--format", form)) == count
    for wanted, count in {
        ("--project", SHOP): 3,
        ("--project", "."): 1,
        ("--member", "bob"): 1,
        ("--since", "2026-01-02"): 0,
        ("--until", "2026-01-01"): 4,
        ("--outcome", "abandoned"): 0,
    }.items():
        assert len(bob.export("--format", "sft", *wanted)) == count

    (tmp_path / "logs").mkdir()
    bob.run("team", "export", "-o", tmp_path / "logs")
    for member, file in zip((alice, bob), sorted((tmp_path / "logs").iterdir()), strict=True):
        member.run("verify", file, "--key", member.run("key").split()[0])

    bob.run("team", "export", "--format", "parquet", "-o", tmp_path / "set")
    query = f"""SELECT project, month, member, count(*), bool_and(success), min(record::JSON ->> '$.goal')
        FROM read_parquet('{tmp_path}/set/**/*.parquet', hive_partitioning = true)
        GROUP BY ALL ORDER BY member"""
    assert duckdb.sql(query).fetchall() == [
        (SHOP, "2026-01", "alice", 3, True, "Fix the total."),
        ("example.com/acme/blog", "2026-01", "bob", 1, True, "Fix the total."),
    ]
    assert "not an empty folder" in bob.run("team", "export", "--format", "parquet", "-o", tmp_path, status=1)


def test_tampering_is_named_and_a_resend_mends_it(team, alice, bob, tmp_path):
    second, line = f"row 2 (record {record_id(episode('b'))})", line_at(team, 2)
    put = "UPDATE trajectories SET line = %s WHERE position = 2"
    append = "INSERT INTO trajectories SELECT machine, 4, repository, signature, %s FROM trajectories LIMIT 1"
    ((checkpoint,),) = team.sql("SELECT checkpoint FROM machines WHERE role = 'alice'")
    shortened = checkpoint.replace(b'"size":4', b'"size":3')
    for words, statement, *values in [
        (f"{second} does not verify: its content", put, line.replace(b"the total", b"the sum")),
        ("row 2 does not verify: it is not valid JSON", put, b"\xff"),
        ("it is record 3 where 2 should be", put, line_at(team, 3)),
        ("signed with another key", put, forged(team, 2)),
        ("row 2 does not verify: its erasure", put, entries.erased_line(line, 0, STRANGER)),
        ("row 4 was forged", append, forged(team, 4)),
        (f"{second} was edited", "UPDATE trajectories SET repository = 'example.com/x' WHERE position = 2"),
        ("row 0 was dropped", "DELETE FROM trajectories WHERE position = 0"),
        ("row 1 was dropped", "DELETE FROM trajectories WHERE position = 1"),
        ("row 3 was dropped", "DELETE FROM trajectories WHERE position = 3"),
        ("rows 0 to 3 were dropped", "DELETE FROM trajectories"),
        ("checkpoint was dropped", "UPDATE machines SET checkpoint = NULL"),
        ("checkpoint was edited", "UPDATE machines SET checkpoint = %s WHERE role = 'alice'", shortened),
    ]:
        team.sql(statement, values)
        said = bob.run("team", "export", "--format", "sft", "-o", tmp_path / "set", status=1)
        assert "alice, machine 1: " in said
        assert words in said
        bob.run("team", "export", "--format", "parquet", "-o", tmp_path / "set", status=1)
        assert not (tmp_path / "set").exists()
        alice.run("team", "sync", "--resend")
        assert "exported 3 records" in bob.run("team", "export")


def test_an_honest_erasure_verifies_and_cannot_be_undone_quietly(team, alice, bob):
    line, label = team.sql("SELECT line, signature FROM trajectories WHERE position = 3")[0]
    alice.run("erase", record_id(episode("c")))
    alice.sync()
    assert [row["record"] for row in bob.export()] == ["trajectory", "erased"] * 2 + ["checkpoint"]
    alice.run("team", "sync", "--resend")
    assert len(bob.export()) == 5
    back = "UPDATE trajectories SET line = %s, signature = %s, repository = %s WHERE position = 3"
    team.sql(back, (line, label, SHOP))
    assert "different number of erased records" in bob.run("team", "export", status=1)


def test_the_server_is_held_to_what_was_seen_of_it_before(team, alice, bob):
    ((earlier, key),) = team.sql("SELECT checkpoint, key FROM machines WHERE role = 'alice'")
    alice.record("d")
    alice.sync(), bob.sync()
    team.sql("DELETE FROM trajectories WHERE position = 4")
    team.sql("UPDATE machines SET checkpoint = %s WHERE role = 'alice'", (earlier,))
    assert "row 4 was dropped, and an older checkpoint put back" in bob.run("team", "export", status=1)

    team.sql("UPDATE machines SET key = %s WHERE key = %s", (STRANGER.key, key))
    assert "registered key has changed" in bob.run("team", "export", status=1)
    assert "another key" in team.member("carol").run("team", "export", status=1)

    team.sql("DELETE FROM trajectories; DELETE FROM machines WHERE role = 'alice'")
    bob.sync()
    assert "alice, machine 1: it was dropped, with all its rows" in bob.run("team", "export", status=1)


def test_a_rotated_key_is_followed_and_a_lost_one_must_be_confirmed(alice, bob):
    alice.run("key", "--rotate")
    alice.run("erase", record_id(episode("a")))
    alice.run("team", "share", "--trajectories", "--yes", cwd=alice.folder / "payroll")
    assert "exported 3 records" in bob.run("team", "export")

    key_file(alice.home).unlink()
    alice.record("d")
    assert "team join URL` again" in alice.run("team", "sync", status=1)
    assert "did not vouch for" in bob.run("team", "export", status=1)
    alice.run("team", "join", alice.url)
    assert "registered key has changed" in bob.run("team", "export", status=1)
    bob.run("team", "trust", "alice")
    assert "exported 4 records" in bob.run("team", "export")
    assert "exported 4 records" in alice.run("team", "export")
