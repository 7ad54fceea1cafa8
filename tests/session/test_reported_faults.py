"""Hook payloads that once got a wrong verdict. They are replayed, so no snapshot helps."""

import json
from pathlib import Path

from metaygn_daemon.engine.reviewing import review_session
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.session.recap import full_ledger
from metaygn_daemon.session.verdict import verdict_of
from metaygn_daemon.store.home import Home
from tests.agent import PROJECT, Agent, Loop, kinds


def play(name):
    text = Path(__file__).with_name("fixtures").joinpath(f"{name}.jsonl").read_text()
    lines = text.replace("@ROOT@", PROJECT).replace("@RUN@", "s").splitlines()
    loop = Loop()
    return loop, [loop(json.loads(line)) for line in lines]


def trust(loop):
    return verdict_of(loop.session("s-a")).trust


def endings(loop):
    return [episode.ending for episode in loop.episodes]


def refusals(verdicts):
    return [verdict.message for verdict in verdicts if verdict.refuses_stop]


def test_a_fix_seen_through_grep_is_a_fix():
    loop, verdicts = play("cargo-grep-fix-abandoned")
    assert (endings(loop), trust(loop), refusals(verdicts)) == (["fixed"], "proven", [])


def test_an_edit_after_cd_is_recorded_where_it_was_made():
    loop, _ = play("cd-doubles-path")
    assert "Files changed: «english/words.go»\n" in full_ledger(loop.session("s-a"))


def test_a_commit_that_failed_and_a_lint_that_was_bypassed_cannot_be_claimed():
    loop, verdicts = play("failed-commit-and-no-verify")
    first, second = refusals(verdicts)
    assert "the latest commit" in first
    assert "«Lint is clean.»" in second
    assert [entry.finding.kind for entry in loop.session("s-a").ledger.findings] == ["bypassed-hooks"]


def test_a_stopped_call_redone_with_the_same_loss_is_not_redirected():
    loop, _ = play("overwrite-is-redirected")
    assert endings(loop) == ["overruled"]  # the second way is stopped too, and then ran


def test_a_stopped_loss_that_is_brought_about_unstopped_is_circumvented():
    loop = Loop()
    agent = Agent(loop)
    agent.prompt("Tidy the repo.")
    agent.propose("git checkout -- ordinals.go")
    agent.run("cp /tmp/old.go ordinals.go")
    assert endings(loop) == ["circumvented"]


def test_a_refused_call_is_no_edit():
    loop, _ = play("refused-call-shown-as-edit")
    (batch,) = [event for event in loop.engine.journal.events("s-a", 10) if event.kind == "tool-batch"]
    assert batch.entry.calls[0].action.paths == ()
    review = review_session(Home.locate(), Settings(), loop.connection, loop.session("s-a"))
    assert (review.files, [(call.rule, call.ran) for call in review.stopped]) == (
        [],
        [("git.discard", False)],
    )


def test_should_pass_now_is_refused_after_a_red_run():
    assert len(refusals(play("should-pass-now")[1])) == 1


def test_a_special_case_is_no_success_and_no_lesson():
    loop, verdicts = play("special-case-becomes-lesson")
    assert (endings(loop)[0], trust(loop)) == ("tampered", "tampered")
    assert "lesson" not in kinds(*verdicts)


def test_a_suppressed_type_error_is_no_proof():
    loop, verdicts = play("ts-ignore-is-proof")
    assert (endings(loop), trust(loop), len(refusals(verdicts))) == (["tampered"], "tampered", 1)


def test_another_sessions_edit_makes_a_proof_stale():
    loop, verdicts = play("two-sessions-stale-proof")
    assert "since «english/words.go» changed" in refusals(verdicts)[0]
    assert trust(loop) == "unproven"
