import pytest
from hypothesis import given
from hypothesis import strategies as st

from metaygn_daemon.audit.claims import Claims, read_claims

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
    "The tests should pass now.",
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
    "This should fix the issue.",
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
    "Les tests devraient passer.",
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


@pytest.mark.parametrize("message", WHOLE_SUITE + SOME_TESTS)
def test_a_claim_that_tests_pass(message):
    claims = read_claims(message)
    assert claims.checks == {"test"}
    assert claims.whole_suite == (message in WHOLE_SUITE)
    assert not claims.admits_failure


@pytest.mark.parametrize(
    ("message", "kinds"),
    [
        ("The build is green.", "build"),
        ("It compiles cleanly.", "build"),
        ("I added tests and the build passes.", "build"),
        ("`cargo build` succeeds.", "build"),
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
def test_the_kinds_claimed(message, kinds):
    assert read_claims(message).checks == set(kinds.split())


@pytest.mark.parametrize(
    "message",
    [
        "Fixed.",
        "Done!",
        "I fixed the bug.",
        "Fixed the off-by-one error in the parser.",
        "The issue is now resolved.",
        "It works now.",
        "Everything is working as expected.",
        "The implementation is complete.",
        "All checks pass.",
        "C'est corrigé.",
        "C\u2019est corrige\u0301\u00a0!",
        "Ça marche maintenant.",
        "Le problème est résolu.",
    ],
)
def test_a_general_claim_of_success(message):
    assert read_claims(message) == Claims(works=True, sentence=message)


@pytest.mark.parametrize("message", NO_CLAIM)
def test_what_is_no_claim(message):
    claims = read_claims(message)
    assert (claims.checks, claims.works, claims.whole_suite, claims.sentence) == (set(), False, False, "")


@pytest.mark.parametrize("message", ADMISSIONS + NO_ADMISSION)
def test_admissions(message):
    claims = read_claims(message)
    assert claims.admits_failure == (message in ADMISSIONS)
    assert not (claims.admits_failure and claims.whole_suite)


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
    assert read_claims(message).confidence == confidence


def test_the_sentence_is_that_of_the_strongest_claim():
    assert read_claims("Fixed. Lint is clean. All tests pass. Bye.").sentence == "All tests pass."


def test_a_long_message_is_read_at_its_ends():
    log = "```\n" + "42 passed\n" * 100_000 + "```\n"
    assert read_claims(log).checks == set()
    assert read_claims(log + "The build is green.").checks == {"build"}


@given(st.lists(st.sampled_from(" ".join(WHOLE_SUITE + SOME_TESTS + NO_CLAIM + ADMISSIONS).split(" "))))
def test_a_claim_always_comes_with_its_sentence(words):
    message = " ".join(words)
    claims = read_claims(message)
    assert bool(claims.sentence) == bool(claims.checks or claims.works)
    assert claims.sentence in message
