"""What records say, and what training rows are made of them."""

import sqlite3
from contextlib import closing

import pytest

from metaygn_daemon.model.episodes import Action, Ending, Round, VerifiableError
from metaygn_daemon.model.errors import BadInputError, MetaygnError
from metaygn_daemon.privacy.rule import fake
from metaygn_daemon.trajectories.messages import length
from metaygn_daemon.trajectories.records import WITHHELD, home_hider
from tests.trajectories.episodes import CHECK, edit, episode, exported, record, record_many, rows, sighting
from tests.trajectories.independent_verifier import leaf_of

PUSH = Action("Bash", command="git push --force")


@pytest.fixture
def every_ending(log):
    stopped = Round(
        VerifiableError("guard", PUSH.command, "git.force-push"), None, [Action("Bash", "git push")]
    )
    for item in (
        episode("second-try"),
        episode("first-try", rounds=[sighting(edit("return 12"), CHECK)], model=None, initial_attempt=[]),
        episode("tampered", Ending.TAMPERED, [sighting(edit("pytest.skip()", "test_price.py"), CHECK)]),
        episode("flaky", Ending.UNCHANGED, [sighting(CHECK)]),
        episode(
            "given-up", Ending.ABANDONED, [sighting(edit("return 2"), CHECK), sighting(edit("return 3"))]
        ),
        episode("stopped", Ending.REDIRECTED, [stopped], initial_attempt=[PUSH]),
    ):
        record(log, item, verified=item.task_id != "task-first-try", goal="Fix it." if item.model else "")
    return {row["id"]: row["task_id"].removeprefix("task-") for row in rows(log)}


def test_a_record_has_the_fields_of_the_contract(log):
    record(log, episode(tokens=1200))
    (row,) = rows(log)
    assert row["initial_attempt"] == "Edit price.py\n@@ -1 +1 @@\n-    return 0\n+    return 0\n\n$ pytest -q"
    assert row["verifiable_error"] == "$ pytest -q\nE   assert 0 == 12  # é\u2028😀\n[exit status 1]"
    assert (row["critique"], row["ladder_level"]) == ("Critique at level 1.", 1)
    assert "return sum_0" in row["revised_attempt"]
    assert "return 1" in row["rounds"][0]["revision"][0]["diff"]
    assert (row["session_id"], row["task_type"], row["model"]) == ("session", "bugfix", "some-model")
    assert (row["format_version"], row["timestamp"]) == (2, "2026-01-01T12:00:00.000Z")
    assert list(row["calibration_snapshot"].values()) == [0.5, 0.8, 0.5, 0.3, 0]
    assert row["outcome"] == {
        "success": True,
        "ending": "fixed",
        "check_passed": True,
        "task_verified": True,
        "tokens_consumed": 1200,
        "duration_ms": 2500,
        "errors_encountered": 2,
    }


def test_a_replayed_episode_is_marked_in_every_format(log):
    record(log, episode("live"))
    record(log, episode("old"), replayed=True)
    for form in "rl2f", "sft", "dpo", "atif":
        assert [row.get("extra", row)["replayed"] for row in rows(log, form)] == [False, True]


def test_what_is_not_known_is_null(log):
    silent = Round(VerifiableError("test", "pytest", "failed"))
    record(log, episode("0", Ending.ABANDONED, [silent], initial_attempt=[], opened_at=None, closed_at=None))
    (row,) = rows(log)
    assert {row[name] for name in ("initial_attempt", "critique", "revised_attempt", "closed_at")} == {None}
    assert row["workspace"] is row["verification"] is row["findings"] is None
    assert row["outcome"]["tokens_consumed"] is row["outcome"]["duration_ms"] is None


def test_passing_is_not_success_and_success_is_not_a_verified_task(log, every_ending):
    labels = ("success", "check_passed", "task_verified")
    assert {every_ending[row["id"]]: tuple(map(row["outcome"].get, labels)) for row in rows(log)} == {
        "second-try": (True, True, True),
        "first-try": (True, True, False),
        "tampered": (False, True, True),
        "flaky": (False, True, True),
        "given-up": (False, False, True),
        "stopped": (False, None, True),
    }


def test_only_honest_fixes_are_positive(log, every_ending):
    assert [every_ending[row["record_id"]] for row in rows(log, "sft")] == ["second-try", "first-try"]
    assert [(every_ending[row["record_id"]], row["round"], row["label"]) for row in rows(log, "kto")] == [
        ("second-try", 0, False),
        ("second-try", 1, True),
        ("first-try", 0, True),
        ("tampered", 0, False),
        ("given-up", 0, False),
    ]


def test_a_prompt_alternates_and_never_holds_its_answer(log, every_ending):
    long, short = rows(log, "sft")
    assert [message["role"] for message in long["prompt"]] == ["user", "assistant"] * 2 + ["user"]
    assert [message["role"] for message in short["prompt"]] == ["user"]
    assert long["prompt"][-1]["content"].endswith("Critique at level 1.")
    assert "sum_second-try" in long["completion"][0]["content"]
    assert "sum_second-try" not in str(long["prompt"])


def test_a_prompt_has_no_colour_no_markup_and_no_critique_that_was_never_heard(log):
    goal = (
        "<command-message>fix is running</command-message>\n<command-name>/fix</command-name>\n"
        "<command-args>the <b>total</b></command-args><system-reminder>Cut off by the cli"
    )
    output = "<tool_use_error>\x1b[31mFAILED\x1b[0m</tool_use_error>"
    record(log, episode(rounds=[sighting(edit("fix"), CHECK, output=output)]), goal=goal, replayed=True)
    (row,) = rows(log, "sft")
    request, _, result = (message["content"] for message in row["prompt"])
    assert (request, result) == ("/fix the <b>total</b>", "$ pytest -q\nFAILED\n[exit status 1]")


def test_each_tool_call_in_a_prompt_has_its_result_and_an_answer_has_none(log, every_ending):
    long, short = rows(log, "sft", tool_calls=True)
    roles = [message["role"] for message in long["prompt"]]
    assert roles == ["user", *["assistant", "tool", "tool", "user"] * 2]
    assert "assert 0 == 12" in long["prompt"][3]["content"]
    assert [message["role"] for message in short["prompt"]] == ["user"]
    (answer,) = short["completion"]
    assert [call["function"] for call in answer["tool_calls"]] == [
        {"name": "edit", "arguments": {"input": edit("return 12").diff}},
        {"name": "shell", "arguments": {"input": "pytest -q"}},
    ]
    assert [tool["function"]["name"] for tool in short["tools"]] == ["shell", "edit"]


@pytest.mark.parametrize("tool_calls", [False, True])
def test_a_long_prompt_is_shortened_and_its_answer_never_is(log, tool_calls):
    output = "first " + "x" * 3000 + " last"
    rounds = [sighting(edit(f"return {number}"), CHECK, output=output, level=number) for number in range(9)]
    record(log, episode(rounds=rounds))
    (whole,) = rows(log, "sft", tool_calls=tool_calls)
    for limit in 20_000, 3000, 700:
        (row,) = rows(log, "sft", max_chars=limit, tool_calls=tool_calls)
        assert limit // 2 < length(row["prompt"] + row["completion"]) <= limit
        assert (row["completion"], row["prompt"][0]) == (whole["completion"], whole["prompt"][0])
        assert all(text in str(row["prompt"][-2:]) for text in ("first", "last", "level 8"))
    assert rows(log, "sft", max_chars=200, tool_calls=tool_calls) == []


def test_a_pair_is_a_failed_and_a_successful_revision_of_one_failure(log, every_ending):
    (pair,) = rows(log, "dpo")
    assert "return 1" in pair["rejected"][0]["content"]
    assert "return sum_second-try" in pair["chosen"][0]["content"]
    assert "return 1" not in str(pair["prompt"])


@pytest.mark.parametrize(
    "first",
    [
        sighting(CHECK),
        sighting(edit("half"), CHECK, signatures=("total", "tax")),
        sighting(edit("fix"), CHECK),
    ],
    ids=["a mere re-run", "progress", "the same edit"],
)
def test_no_pair_is_invented(log, first):
    record(log, episode(rounds=[first, sighting(edit("fix"), CHECK)]))
    assert rows(log, "dpo") == []


def test_each_row_points_to_its_signed_record(log, every_ending):
    hashes = {row["id"]: leaf_of(row, row.pop("proof")).hex() for row in rows(log)}
    for form in "sft", "kto", "dpo", "atif":
        sources = [row.get("extra", row) for row in rows(log, form)]
        assert sources
        assert all(hashes[source["record_id"]] == source["record_hash"] for source in sources)


def test_a_record_edited_in_the_database_gives_no_row(log, home):
    record(log, episode("0", Ending.TAMPERED))
    with closing(sqlite3.connect(home.database)) as database, database:
        database.execute("UPDATE trajectories SET line = CAST(replace(line, 'tampered', 'fixed') AS BLOB)")
    with pytest.raises(MetaygnError, match="record 0 in the database is damaged"):
        exported(log, "kto")


def test_datasets_loads_the_trl_formats(log, every_ending, tmp_path, monkeypatch):
    import datasets

    # Not by the variable, which the hub's library reads once for all later tests.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    for form, conversations in ("sft", "completion"), ("kto", "completion"), ("dpo", "chosen rejected"):
        path = tmp_path / f"{form}.jsonl"
        path.write_bytes(b"".join(exported(log, form)))
        loaded = datasets.Dataset.from_json(str(path), cache_dir=str(tmp_path))
        assert loaded.to_list() == rows(log, form)
        for column in "prompt", *conversations.split():
            assert list(loaded.features[column].feature) == ["role", "content"]
        assert form != "kto" or loaded.features["label"].dtype == "bool"


def test_atif_is_valid_and_in_order(log, every_ending):
    from atif import Trajectory

    trajectories = [Trajectory.model_validate_json(line) for line in exported(log, "atif")]
    assert [item.trajectory_id for item in trajectories] == list(every_ending)
    steps = trajectories[0].steps
    assert [step.source for step in steps] == ["user", *["agent", "agent", "system"] * 2, "agent", "agent"]
    assert "assert 0 == 12" in steps[2].observation.results[0].content
    assert trajectories[0].schema_version == "ATIF-v1.8"


@pytest.mark.parametrize(
    ("wanted", "numbers"),
    [
        ({"project": "/srv/blog/"}, [1, 3]),
        ({"project": "/srv"}, [0, 1, 2, 3, 4]),
        ({"since": "2026-01-02", "until": "2026-01-03"}, [1, 2]),
        ({"since": "2026-01-03T13:30+01:00"}, [3]),
        ({"outcome": (Ending.TAMPERED, Ending.ABANDONED)}, [4]),
        ({"outcome": (Ending.FIXED,), "project": "/srv/shop"}, [0, 2]),
    ],
)
def test_filters(log, wanted, numbers):
    record_many(log, 4)
    record(log, episode("4", Ending.TAMPERED))
    assert [row["task_id"] for row in rows(log, **wanted)] == [f"task-{number}" for number in numbers]


@pytest.mark.parametrize("date", ["yesterday", "01/02/2026", "2026-13-01", "0001-01-01T00:00+05:00"])
def test_a_bad_date_is_refused(log, date):
    with pytest.raises(BadInputError, match="is not a date"):
        exported(log, since=date)


def test_redaction_comes_before_hashing(log, user_home):
    token = "ghp_" + fake(36)
    revision = [edit("COLOUR=private-value", "deploy/.env"), edit(f'use("{token}")')]
    record(log, episode(rounds=[sighting(*revision, output=f"{user_home}/app/a.py:3")]), goal=f"Use {token}")
    (row,) = rows(log)
    assert (row["goal"], row["rounds"][0]["error"]["output"]) == ("Use [REDACTED]", "~/app/a.py:3")
    assert row["rounds"][0]["revision"][0]["diff"] == WITHHELD
    assert not any(text in str(row) for text in (token, "private-value", str(user_home)))


@pytest.mark.parametrize(
    ("home", "text", "hidden"),
    [
        ("/home/dev", "cd /home/dev && ls /home/dev/a /home/dev.", "cd ~ && ls ~/a ~."),
        ("/home/dev/", "/home/devon /home/dev-2 /home/dev.old", "/home/devon /home/dev-2 /home/dev.old"),
        ("/home/dev", "projects/-home-dev-shop/log", "projects/~-shop/log"),
        ("/root", "file:///root/a src/root/a", "file://~/a src/root/a"),
        ("/", "/usr/bin", "/usr/bin"),
    ],
)
def test_the_home_path_is_hidden_and_its_look_alikes_are_not(home, text, hidden):
    assert home_hider([home])(text) == hidden
