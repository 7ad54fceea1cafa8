"""export, verify, key and erase, as a person runs them."""

import json
import stat

import pytest
from click.testing import CliRunner

from metaygn_daemon.cli.main import cli
from metaygn_daemon.store.keys import key_file
from metaygn_daemon.trajectories.signing import fingerprint
from tests.support import metaygn
from tests.trajectories.episodes import CHECK, edit, episode, record, record_many, rows, sighting, task_of


def run(*arguments):
    """In this process, which is quicker."""
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def test_an_export_verifies_through_a_pipe_on_a_machine_without_metaygn_s_files(log, tmp_path):
    record_many(log, 2)
    key, export = run("key").stdout, metaygn("export")
    assert export.stderr == "Exported 2 records.\n"
    result = metaygn("verify", "-", "--key", key, stdin=export.stdout, METAYGN_HOME=str(tmp_path / "none"))
    assert (result.returncode, result.stdout[:13]) == (0, "OK: 2 records")
    assert not (tmp_path / "none").exists()


def test_verify_says_whom_it_did_not_check_and_where_it_failed(log, tmp_path):
    record_many(log, 2)
    path, key = tmp_path / "out.jsonl", run("key").stdout.strip()
    assert run("export", "-o", path).stdout == ""
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert f"{fingerprint(key)}. The signer was not checked" in run("verify", path).stdout
    path.write_bytes(path.read_bytes().replace(b"sum_1", b"sum_9"))
    result = run("verify", path)
    assert (result.exit_code, f"{path}, line 2: " in result.stdout) == (1, True)
    assert json.loads(run("verify", path, "--json").stdout)["problem"]["line"] == 2


def test_a_saved_key_verifies_the_folder_after_a_rotation(log, tmp_path):
    record_many(log, 1)
    saved = tmp_path / "key.txt"
    saved.write_text(old := run("key").stdout, encoding="utf-16")
    assert run("key", "--rotate").stdout == run("key").stdout != old
    result = run("verify", log.folder, "--key", saved)
    assert (result.exit_code, "was rotated" in result.stdout) == (0, True)


def test_a_lost_key_is_said_plainly(log, home):
    record_many(log, 1)
    old = run("key").stdout.strip()
    key_file(home).unlink()
    assert f"({fingerprint(old)}) was lost" in run("key").stderr


def test_a_filtered_export_extends_an_earlier_one(log, tmp_path):
    first, second = tmp_path / "first.jsonl", tmp_path / "second.jsonl"
    record_many(log, 3)
    run("export", "-o", first)
    record_many(log, 3, start=3)
    run("export", "--since", "2026-01-04", "--outcome", "fixed", "--extends", first, "-o", second)
    said = run("verify", second, "--extends", first).stdout
    assert said.startswith("OK: 3 records")
    assert "from a log of 6 entries" in said
    assert "extends the checkpoint" in said


def test_export_explains_what_is_not_there(log):
    assert "There is no record yet" in run("export", "--format", "sft").stderr
    record(log, episode("demo"), demo=True)
    assert "add --demo" in run("export").stderr
    assert "Exported 1 record." in run("export", "--demo").stderr
    record(log, episode(rounds=[sighting(edit("fix"), CHECK)]))
    log.hold(episode("open"))
    result = run("export", "--format", "dpo")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "No pairs" in result.stderr
    assert "1 more episode will be signed" in result.stderr
    assert "No record matches" in run("export", "--outcome", "tampered").stderr
    assert "Left out 1 row" in run("export", "--format", "sft", "--max-chars", 10).stderr


def test_export_reports_the_lengths_of_its_rows(log):
    record(log, episode(rounds=[sighting(edit("fix"), CHECK, output="x" * 5000)]))
    said = run("export", "--format", "sft").stderr
    assert "longest 5,1" in said
    assert "max_length=None" in said
    said = run("export", "--format", "sft", "--max-chars", 2500).stderr
    assert ("Shortened 1 prompt" in said, "max_length" in said) == (True, False)


def test_export_seals_what_a_killed_daemon_had_released(log):
    log.hold(episode())
    log.release(task_of(episode()))
    assert "Exported 1 record." in run("export").stderr


def test_erase(log):
    record_many(log, 4)
    assert run("erase", rows(log)[0]["id"]).stdout == "Erased 1 record.\n"
    assert run("erase", "--project", "/srv/blog").exit_code == 2
    assert run("erase", "--project", "/srv/blog", "--yes").stdout == "Erased 2 records.\n"
    assert run("erase", "--session", "typo", "--yes").exit_code == 1
    assert run("verify", log.folder).stdout.startswith("OK: 1 record and 3 erased")


@pytest.mark.parametrize(
    "arguments",
    [
        ["verify", "-", "--key", "nonsense"],
        ["verify", "-", "--key", ""],
        ["export", "--format", "sft", "--extends", __file__],
        ["export", "--tool-calls"],
        ["export", "--format", "sft", "--max-chars", "0"],
        ["erase"],
        ["erase", "id", "--session", "one"],
    ],
)
def test_usage_errors(arguments):
    assert run(*arguments).exit_code == 2
