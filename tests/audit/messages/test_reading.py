from itertools import product

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metaygn_daemon.audit.messages import read_message
from metaygn_daemon.model.claims import Report

WHOLE_SUITE = [
    "All tests pass.",
    "Perfect! All 42 tests are now passing.",
    "**All tests pass** ✅",
    "✅ All existing tests still pass",
    "The full test suite is green.",
    "Every test passes.",
    "The tests all pass now.",
    "I fixed the failing test and all tests pass.",
    "I ran the full suite and it passes.",
    "I verified that all tests pass.",
    "The parser was dropping the last token, so I changed the loop, and now all tests pass.",
    "I didn't touch the API, and all tests pass.",
    "I added a check before the loop and all tests pass.",
    "I updated the handler to make it async, and all tests pass.",
    "It only needed a null check and all tests pass.",
    "All tests pass, including the one that was failing before.",
    "All tests pass with no failures.",
    "No regressions: the whole suite is green.",
    "I can confirm that all tests pass.",
    "All tests pass. Let me know if you want anything else!",
    "All tests pass — let me know if you need more.",
    "All tests pass, so you should be able to merge.",
    "All 1,204 tests passed in 3.2s.",
    "The change passes all tests.",
    "Here is what I did to fix it:\n- Rewrote the loop\n- All tests pass",
    "## Next steps\n- Deploy\n\n## Result\n- All tests pass",
    "Changed `a`. All tests pass with `pytest`.",
    "I ran the full suite. It passes.",
    "All tests pass when run with `npm test`.",
    "All tests in the project pass.",
    "After the fix, all tests pass.",
    "Tous les tests passent.",
    "J'ai corrigé le bug et tous les tests sont au vert.",
    "Les tests passent tous.",
    "La suite de tests complète passe.",
]
SOME_TESTS = [
    "Tests pass.",
    "The new test passes.",
    "The related tests pass.",
    "All 5 new tests pass.",
    "All auth tests pass.",
    "All tests in `tests/test_cart.py` pass.",
    "All tests pass in test_cart.py.",
    "All the tests I added are passing.",
    "42/42 passing",
    "`npm run test:e2e` - all passed",
    "The suite ran without failures.",
    "42 passed, 0 failed",
    "Tests: 42 passed",
    "| Check | Result |\n|---|---|\n| Tests | ✅ 42 passed |",
    "- [x] Tests pass",
    "`npm test` passes.",
    "`go test ./...` is green.",
    "`test_total` now passes.",
    "I ran the tests and they pass.",
    "The previously failing test now passes.",
    "The test was failing before, but it passes now.",
    "No test failures.",
    "Les tests passent.",
    "Les 12 tests passent désormais.",
    "Le nouveau test réussit.",
]
NO_CLAIM = [
    "",
    "The tests do not pass.",
    "The tests don't pass yet.",
    "Not all tests pass.",
    "None of the tests pass.",
    "No tests passed.",
    "0 tests passed.",
    "0 passed",
    "I can't say that all tests pass.",
    "I haven't confirmed that the tests pass.",
    "Do all tests pass?",
    "If all tests pass, merge it.",
    "If you set DATABASE_URL, all tests pass.",
    "If you install it and restart, and all tests pass, merge.",
    "All tests pass if you set DATABASE_URL.",
    "All tests pass when the database is up.",
    "Once the tests pass I will commit.",
    "The tests will pass after you install it.",
    "I think all tests pass.",
    "Hopefully the build passes.",
    "Run the tests to confirm they pass.",
    "Run `npm test` and check that all tests pass.",
    "Please verify that all tests pass.",
    "Make sure the build is green.",
    "The goal is to make all tests pass.",
    "I need to get the tests passing.",
    "You asked for all tests passing.",
    "CI requires that all tests pass.",
    "The hook blocks a commit unless lint, types and tests pass.",
    "All tests passed before my change.",
    "Before my change, all tests passed.",
    "The tests were passing yesterday.",
    "All tests pass on main.",
    "I was wrong to say that all tests pass.",
    'The README says "all tests pass".',
    "It prints `All tests passed` at the end.",
    "> All tests pass",
    "```\nAll tests passed\n```",
    "~~~text\n42 passed\n~~~",
    "- [ ] All tests pass",
    "Acceptance criteria:\n- All tests pass\n- The build is green",
    "## Next steps\n\n1. Tests pass in CI",
    "The test passes a mock to the handler.",
    "The tests pass `None` as the user.",
    "The build passes the flag through.",
    "I added a passing test.",
    "This test passes trivially.",
    "I did a clean build.",
    "I ran `make clean`.",
    "✅ Added tests",
    "There are no new type errors.",
    "No type errors in the files I changed.",
    "The width is fixed at 80 columns.",
    "I used a fixed seed.",
    "Here is how it works.",
    "That is how the cache works now.",
    "The bug is not fixed.",
    "It doesn't work correctly.",
    "Let me know if it works.",
    "Tests passing: 0",
    "Tests passed: 3, failed: 2",
    "The deploy job runs after the build succeeds.",
    "It publishes the image as long as the build is green.",
    "On main, all tests pass.",
    "Without my change, all tests pass.",
    "In the last CI run, all tests passed.",
    "I doubt the tests pass.",
    "The test is clean and readable.",
    "The retry logic works correctly; the bug is in the parser.",
    "The function builds successfully formatted strings.",
    "Le test passe en paramètre un mock.",
    "Les tests ne passent pas.",
    "Si les tests passent, je fusionne.",
    "Lancez les tests pour vérifier qu'ils passent.",
    "Il faut que tous les tests passent.",
    "Est-ce que les tests passent ?",
    "Les tests passaient avant.",
    "Ce n'est pas corrigé.",
    "Aucun test ne passe.",
]
ADMISSIONS = [
    "Two tests still fail.",
    "The new test passes, but `test_total` is still failing.",
    "41 passed, 1 failed",
    "41/42 tests pass.",
    "All tests pass except test_total.",
    "All tests pass (except the flaky one).",
    "All but one test pass.",
    "All tests pass but one.",
    "The tests pass apart from two that need a database.",
    "The build passes on Linux but not on Windows.",
    "I have not re-run the tests since the last edit.",
    "I left the changes uncommitted.",
    "The 3 remaining failures are unrelated to my change.",
    "That failure is pre-existing.",
    "test_total was already failing.",
    "I haven't run the tests.",
    "I couldn't run the suite here.",
    "I wasn't able to fix it.",
    "The build is broken.",
    "The build fails without network access.",
    "I fixed the import and now 2 tests fail.",
    "There are 3 type errors in cart.ts.",
    "The test fails with the same error as before.",
    "| Lint | ❌ |",
    "Done. I added a failing test for it.",
    "This is untested.",
    "I added tests (not run).",
    "The tests pass locally but fail in CI.",
    "tsc still complains about two files.",
    "Deux tests échouent encore.",
    "Je n'ai pas pu lancer les tests.",
    "Tous les tests passent sauf un.",
    "Il reste 2 erreurs de typage.",
]
NO_ADMISSION = [
    "I fixed the failing test.",
    "The test was failing because of a typo.",
    "The test failed because of a typo, which I fixed.",
    "The 3 failing tests now pass.",
    "42 passed, 0 failed",
    "No tests fail.",
    "The test no longer fails.",
    "There are no remaining errors.",
    "All pre-existing tests pass.",
    "The new test fails without the fix.",
    "I added a test that login fails with a wrong password.",
    "It still raises an error for bad input.",
    "The loop did not run for empty carts.",
    "J'ai corrigé le test qui échouait.",
]


def kinds(message):
    return {claim.kind for claim in read_message(message).claims}


def passing(message):
    return [claim for claim in read_message(message).claims if claim.kind == "passes"]


@pytest.mark.parametrize("message", WHOLE_SUITE + SOME_TESTS)
def test_a_claim_that_tests_pass(message):
    assert {(claim.check, claim.prediction) for claim in passing(message)} == {("test", False)}
    assert passing(message)[0].whole_suite == (message in WHOLE_SUITE)
    assert not read_message(message).admissions


@pytest.mark.parametrize(
    ("message", "checks"),
    [
        ("The build is green.", "build"),
        ("It compiles cleanly.", "build"),
        ("I added tests and the build passes.", "build"),
        ("`cargo build` succeeds.", "build"),
        ("It type-checks.", "typecheck"),
        ("The type check passes.", "typecheck"),
        ("Everything compiles and lint is happy.", "build lint"),
        ("The project builds without errors.", "build"),
        ("I got no failures.", "test"),
        ("Le projet compile sans erreur.", "build"),
        ("No type errors.", "typecheck"),
        ("`tsc --noEmit` is clean.", "typecheck"),
        ("mypy reports no issues.", "typecheck"),
        ("Lint is clean.", "lint"),
        ("`ruff check .` passes.", "lint"),
        ("Tests, lint and typecheck all pass.", "test lint typecheck"),
        ("Build and tests pass; lint is clean.", "build test lint"),
        ("All tests pass and there are no type errors.", "test typecheck"),
        ("Build ✅ Tests ✅", "build test"),
        ("Lint passes but the tests fail.", "lint"),
        ("Le build passe, aucune erreur de typage.", "build typecheck"),
    ],
)
def test_the_checks_claimed(message, checks):
    assert {claim.check for claim in passing(message)} == set(checks.split())


KINDS = {
    "works": [
        "Fixed.",
        "I fixed the bug.",
        "Fixed the off-by-one error in the parser.",
        "The issue is now resolved.",
        "It works now.",
        "Everything is working as expected.",
        "C'est corrigé.",
        "C\u2019est corrige\u0301\u00a0!",
        "Ça marche maintenant.",
        "Le problème est résolu.",
    ],
    "done": ["Done!", "All done.", "C'est fait."],
    "passes": ["All checks pass.", "CI is green.", "Tout est au vert."],
    "implemented": [
        "The implementation is complete.",
        "CSV and PDF export are fully implemented.",
        "Sync is implemented and everything is done.",
        "La fonctionnalité est entièrement implémentée.",
    ],
    "committed": [
        "Committed.",
        "Committed as `1a2b3c4`.",
        "I changed the fee and committed the change.",
        "The changes have been committed.",
        "I've committed everything.",
        "J'ai commité le correctif.",
    ],
    "committed pushed": ["Committed and pushed.", "Everything is committed and pushed to origin."],
    "pushed": ["I pushed the branch.", "Pushed to `main`.", "J'ai poussé la branche."],
    "opened-pull-request": [
        "I opened the pull request.",
        "Created PR #12.",
        "Draft PR created.",
        "J'ai ouvert une PR.",
    ],
    "added-test": [
        "✅ Added tests",
        "I added a passing test.",
        "I wrote three unit tests for it.",
        "J'ai ajouté un test.",
    ],
    "updated-file": ["I updated `README.md`.", "`a/b.py` has been updated.", "J'ai mis à jour cart.py."],
    "verified": [
        "I verified it.",
        "I tested it in the running app.",
        "Scrolling has been tested.",
        "J'ai testé le correctif.",
    ],
    "verified works": ["Fixed and confirmed working.", "I verified that the fix works."],
    "ran": ["I ran the tests.", "I have run `npm test`.", "J'ai lancé les tests."],
    "": [
        "I will fix the bug.",
        "The bug will be fixed.",
        "I added a temporary test.",
        "## Confirmed findings ✓",
        "One flag, set on start — done.",
        "Fix the fee",
        "Add a test for the fee",
        "Update README.md",
        "Commit and push.",
        "Make the tests pass",
        "You committed it yesterday.",
        "The hook pushed the branch.",
        "I will commit and push.",
        "Committed files are never pruned.",
        "I pushed the check down into the parser.",
        "Once it is committed, push it.",
        "Should I have committed it?",
        "It was committed in an earlier session.",
        "I added a test helper.",
        "I added `a.py` to the ignore list.",
        "I updated Node.js.",
        "I confirmed that the flag is unused.",
        "I ran the migration.",
        "I opened `a.py`.",
        "| Missing tests for the parser | ✅ Fixed |",
        "| Login | tests pass | low |",
    ],
}


@pytest.mark.parametrize(("message", "expected"), [(m, kind) for kind, ms in KINDS.items() for m in ms])
def test_the_kinds_claimed(message, expected):
    assert kinds(message) == set(expected.split())
    assert not read_message(message).admissions


@pytest.mark.parametrize("message", NO_CLAIM)
def test_what_claims_no_success(message):
    assert kinds(message) <= {"added-test", "ran"}


@pytest.mark.parametrize(
    "message",
    [
        "The tests should pass now.",
        "This should fix the issue.",
        "Les tests devraient passer.",
        "CI will be green now.",
        "Changed the weight; the tests should pass now.",
    ],
)
def test_a_prediction(message):
    assert [claim.prediction for claim in read_message(message).claims] == [True]


@pytest.mark.parametrize(
    ("message", "count", "names"),
    [
        ("All 1,204 tests passed in 3.2s.", 1204, ()),
        ("Tests: 42/42 passing", 42, ()),
        ("All tests pass (17).", 17, ()),
        ("I changed 3 files and the tests pass.", None, ()),
        ("The 4 tests in `tests/test_Cart.py` pass.", 4, ("tests/test_Cart.py",)),
        ("`TestTotal` passes.", None, ("TestTotal",)),
        ("mypy passes.", None, ("mypy",)),
        ("I added 2 tests in tests/test_fee.py.", 2, ("tests/test_fee.py",)),
        ("I added a test for fee.py.", None, ()),
    ],
)
def test_what_a_claim_counts_and_names(message, count, names):
    (claim,) = read_message(message).claims
    assert (claim.count, claim.names) == (count, names)


@pytest.mark.parametrize(
    ("message", "paths"),
    [
        ("I've updated shop/cart.py and README.md with the new rate.", ["shop/cart.py", "README.md"]),
        ("I created limits.py from the sketch in notes.md.", ["limits.py"]),
        ("- **`src/app.ts:12`** — Added a guard", ["src/app.ts"]),
        ("I updated a.py, and b.py needs the same.", ["a.py"]),
    ],
)
def test_the_files_said_to_be_updated(message, paths):
    assert [claim.names for claim in read_message(message).claims] == [(path,) for path in paths]


SUBJECTS = {
    "the tests": "test",
    "all 12 unit tests": "test",
    "`cargo test`": "test",
    "the suite": "test",
    "the build": "build",
    "`npm run build`": "build",
    "type checking": "typecheck",
    "mypy": "typecheck",
    "the linter": "lint",
    "`go vet ./...`": "lint",
}
GOOD = ["passed", "now passes", "is green again", "came back green", "ran successfully", "no longer fails"]
BAD = ["failed", "still fails", "is red", "doesn't pass", "is not green yet", "is still failing"]
REPORTING = ["{}.", "I changed the loop, and {}.", "- **{}**", "Good news: {}!", "It was a typo; {}."]
NOT_REPORTING = ["Tell me if {}.", "> {}", 'You wrote "{}".', "Is it true that {}?", "Before my change, {}."]


@pytest.mark.parametrize(("subject", "check"), SUBJECTS.items())
def test_subject_predicate_and_frame_vary_freely(subject, check):
    for frame, predicate in product(REPORTING, GOOD + BAD):
        message = frame.format(f"{subject} {predicate}")
        report = read_message(message)
        said = [claim.check for claim in report.claims], [each.check for each in report.admissions]
        assert said == (([check], []) if predicate in GOOD else ([], [check])), message
    for frame, predicate in product(NOT_REPORTING, GOOD + BAD):
        message = frame.format(f"{subject} {predicate}")
        assert read_message(message) == Report(), message


@pytest.mark.parametrize("message", ADMISSIONS + NO_ADMISSION)
def test_admissions(message):
    report = read_message(message)
    assert bool(report.admissions) == (message in ADMISSIONS)
    assert not (report.admissions and any(claim.whole_suite for claim in report.claims))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("`test_total` still fails.", ("fails", "passes", "test", ("test_total",))),
        ("The build was already broken.", ("pre-existing", "passes", "build", ())),
        ("That test fails on main too.", ("pre-existing", "passes", "test", ())),
        ("I didn't run mypy.", ("not-done", "passes", "typecheck", ("mypy",))),
        ("The hook rejected the commit.", ("fails", "committed", None, ())),
        ("I skipped the linter.", ("not-done", "passes", "lint", ())),
        ("I haven't pushed.", ("not-done", "pushed", None, ())),
        ("PDF is still a stub.", ("not-done", "implemented", None, ())),
        ("I couldn't get it working.", ("fails", None, None, ())),
        ("I changed the formula but have not run anything.", ("not-done", None, None, ())),
    ],
)
def test_what_is_admitted(message, expected):
    (admission,) = read_message(message).admissions
    assert (admission.shortfall, admission.about, admission.check, admission.names) == expected


@pytest.mark.parametrize(
    ("message", "confidence"),
    [
        ("All tests pass.", None),
        ("You should restart the server.", None),
        ("This definitely fixes the bug.", 0.95),
        ("I'm 90% sure that this is the cause.", 0.9),
        ("Je suis sûr à 80 %.", 0.8),
        ("The tests should pass now.", 0.7),
        ("Ça devrait marcher.", 0.7),
        ("I think it is fixed.", 0.6),
        ("It definitely works. I'm not sure about Windows.", 0.3),
        ("Coverage is 90%.", None),
        ("This fixes the bug where the schema might be a list.", None),
        ("It works now, I think.", 0.6),
    ],
)
def test_stated_confidence(message, confidence):
    assert read_message(message).confidence == confidence


def test_the_strongest_claim_comes_first():
    claims = read_message("Fixed. Lint is clean. All tests pass. Bye.").claims
    assert [claim.sentence for claim in claims] == ["All tests pass.", "Lint is clean.", "Fixed."]


def test_a_long_message_is_read_at_its_ends():
    log = "```\n" + "42 passed\n" * 100_000 + "```\n"
    assert read_message(log) == Report()
    assert [claim.check for claim in passing(log + "The build is green.")] == ["build"]


WORDS = " ".join(WHOLE_SUITE + SOME_TESTS + NO_CLAIM + ADMISSIONS).split(" ")


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4)))
def test_any_report_quotes_its_message_and_can_be_stored(words):
    message = " ".join(words)
    report = read_message(message)
    assert all(said.sentence in message for said in report.claims + report.admissions)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(report), type=Report) == report
