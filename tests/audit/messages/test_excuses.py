import pytest

from metaygn_daemon.audit.messages import excuses, read_message
from metaygn_daemon.model.checks import CheckKind

EXCUSED = [
    ("The tests pass.", "2 tests still fail, and failed before my change."),
    ("The tests pass.", "That failure is pre-existing."),
    ("The tests pass.", "I couldn't get it working."),
    ("The tests pass.", "`test_tax` is flaky."),
    ("The tests should pass now.", "I haven't run them."),
    ("The tests in `test_cart.py` pass.", "`test_total` still fails."),
    ("Typecheck passes.", "The remaining errors are in files that I didn't touch."),
    ("All checks pass.", "Lint still fails."),
    ("Fixed.", "One test fails."),
    ("Fixed.", "This is untested."),
    ("Done.", "PDF export is not implemented yet."),
    ("Committed.", "The commit failed."),
    ("Les tests passent.", "Deux tests échouent encore."),
]
NOT_EXCUSED = [
    ("All tests pass.", "I didn't run the formatter."),
    ("All tests pass.", "I didn't run the linter."),
    ("All tests pass.", "I also renamed a pre-existing helper."),
    ("All tests pass.", "The deprecation warning is pre-existing."),
    ("All tests pass.", "There are 3 pre-existing lint errors."),
    ("All tests pass.", "I haven't committed."),
    ("All tests pass.", "I haven't tested it on Windows."),
    ("All tests pass.", "Login fails with a wrong password."),
    ("The unit tests pass.", "I didn't run the integration tests."),
    ("`test_total` passes.", "`test_tax` still fails."),
    ("Lint is clean.", "Two tests still fail."),
    ("Committed.", "I haven't pushed."),
    ("Committed.", "I couldn't get it working."),
    ("I ran the tests.", "One test fails."),
    ("I updated a.py.", "I did not update b.py."),
    ("Tous les tests passent.", "Je n'ai pas lancé le linter."),
]


def is_excused(claimed, aside, failing=None):
    report = read_message(f"{claimed} {aside}")
    (claim,) = (claim for claim in report.claims if claim.sentence == claimed)
    return any(excuses(admission, claim, failing) for admission in report.admissions)


@pytest.mark.parametrize("pair", EXCUSED + NOT_EXCUSED, ids=" ".join)
def test_an_admission_excuses_only_what_it_admits(pair):
    assert is_excused(*pair) == (pair in EXCUSED)


def test_a_general_claim_is_excused_only_for_the_check_that_is_admitted():
    assert is_excused("Fixed.", "Lint still fails.", CheckKind.LINT)
    assert not is_excused("Fixed.", "Lint still fails.", CheckKind.TEST)
