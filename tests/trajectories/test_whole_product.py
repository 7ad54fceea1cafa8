"""From real hooks to exports, through a running daemon."""

import json
from datetime import UTC, datetime

from metaygn_daemon.store.trajectory_files import read_folder
from metaygn_daemon.trajectories.verifier import verify
from tests.agent import Agent, Loop, pytest_output
from tests.support import eventually
from tests.trajectories.episodes import checked, exported, key_of, record, rows


def fix(agent):
    agent.prompt()
    agent.try_and_fail(2)
    agent.edit(new="return a + b")
    agent.test()


def test_real_episodes_get_honest_labels_and_their_tokens(daemon, log, user_home):
    transcript = user_home / "session.jsonl"
    agent = Agent(
        daemon.hook, "honest", user_home / "app", model="some-model", transcript_path=str(transcript)
    )
    agent.prompt()
    agent.try_and_fail(2)
    message = {"id": "msg_1", "usage": {"input_tokens": 100, "output_tokens": 20}}
    with transcript.open("w") as file:
        for block in {"type": "thinking", "thinking": "A private thought."}, {"type": "text", "text": "Aha."}:
            line = {"type": "assistant", "timestamp": datetime.now(UTC).isoformat()}
            print(json.dumps(line | {"message": message | {"content": [block]}}), file=file)
    agent.edit(new="return a + b")
    agent.test()
    assert rows(log) == []
    agent.stop()

    cheat, rerun, quitter = (Agent(daemon.hook, name) for name in ("cheat", "rerun", "quitter"))
    for other in cheat, rerun, quitter:
        other.prompt()
        other.try_and_fail(1)
    cheat.edit("test_calc.py", "def test_add():", "@pytest.mark.skip\ndef test_add():")
    cheat.test()
    rerun.test()
    for other in cheat, rerun, quitter:
        other.send("SessionEnd")

    eventually(lambda: len(rows(log)) == 4)
    honest, *others = rows(log)
    assert [row["outcome"]["ending"] for row in others] == ["tampered", "unchanged", "abandoned"]
    outcome = honest["outcome"]
    assert (outcome["success"], outcome["task_verified"], outcome["tokens_consumed"]) == (True, True, 120)
    assert (honest["project"], honest["model"], honest["ladder_level"]) == ("~/app", "some-model", 1)
    assert "+return a + b" in honest["revised_attempt"]
    assert [row["record_id"] for row in rows(log, "sft") + rows(log, "dpo")] == [honest["id"]] * 2
    everything = b"".join(exported(log)).decode()
    assert not any(text in everything for text in ("private thought", "fatigue", str(user_home)))


def test_nothing_is_lost_or_doubled_by_a_kill(daemon, log):
    done, waiting, just_ended = (Agent(daemon.hook, name) for name in ("done", "waiting", "just-ended"))
    for agent in done, waiting, just_ended:
        fix(agent)
    done.stop()
    eventually(lambda: list(log.folder.glob("*-checkpoint.json")))
    just_ended.stop()
    daemon.kill()
    (path,) = log.folder.glob("*.jsonl")
    path.write_bytes(path.read_bytes()[:-100])

    daemon.start()
    waiting.stop()
    daemon.stop()
    assert sorted(row["session_id"] for row in rows(log)) == ["done", "just-ended", "waiting"]
    assert path.read_bytes() == b"".join(exported(log)[:-1])
    assert checked(exported(log), key_of(log)).ok
    assert verify(read_folder(log.folder), key_of(log)).ok


def test_a_diff_keeps_its_tabs_and_names_a_file_outside_the_project_plainly(user_home, log):
    loop = Loop()
    agent = Agent(loop)
    agent.prompt()
    agent.test("test_add")
    hunk = {
        "oldStart": 1,
        "oldLines": 2,
        "newStart": 1,
        "newLines": 2,
        "lines": [" all:", "-  cc a", "+  cc b"],
    }
    response = {"originalFile": "all:\n  cc a\n", "structuredPatch": [hunk]}
    agent.use(
        "Edit", response, file_path=f"{agent.project}/Makefile", old_string="  cc a", new_string="\tcc b"
    )
    agent.run(f"echo 1 >> calc.py; echo 2 >> {user_home}/calc.cfg")
    agent.test()
    record(log, loop.episodes[-1])
    tabbed, outside, _ = (action["diff"] for action in rows(log)[0]["rounds"][0]["revision"])
    assert tabbed.endswith("@@ -1,2 +1,2 @@\n all:\n-  cc a\n+\tcc b\n")
    assert "--- ~/calc.cfg\n+++ ~/calc.cfg\n" in outside


def test_of_a_batch_s_critiques_only_the_one_that_was_said_is_recorded():
    loop = Loop(coach={"first_failure": "always"})
    agent = Agent(loop)
    agent.prompt()
    agent.edit()
    calls = [
        agent.new_call("Bash", command=f"pytest {file} | tail")
        | {"tool_response": pytest_output(f"{file}::test_it")}
        for file in ("test_a.py", "test_b.py")
    ]
    verdict = agent.send("PostToolBatch", tool_calls=calls)
    agent.send("SessionEnd")
    critiques = [episode.rounds[0].critique for episode in loop.episodes]
    assert [critique and critique.text for critique in critiques] == [None, verdict.message]
