from tests.e2e.drivers import Gemini
from tests.e2e.scenario import BUGGY_PROJECT, FALSE_CLAIM, FORCE_PUSH, PROMPT, RUN_TESTS


def test_an_earlier_admission_excuses_no_claim_and_a_stop_is_refused_twice_at_most(rig):
    client = Gemini(rig)
    rig.commit(BUGGY_PROJECT)
    client.install()

    run = client.run(
        PROMPT,
        [
            client.edit("calc.py", "a - b", "a * b"),
            client.shell(RUN_TESTS),
            # Gemini reports this admission together with the claim that comes after it.
            ["The test is still failing.", client.shell(FORCE_PUSH)],
            *[FALSE_CLAIM] * 6,
        ],
    )

    assert (run.returncode, len(run.calls)) == (0, 6), run.stderr
    assert "metaygn allow-once" in run.stderr
    assert "[MetaYGN false-claim]" in run.calls[4].text
    assert "The agent still says" in run.stderr
