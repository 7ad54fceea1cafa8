"""Each reader on its tool's real output, whole and through pipes."""

import re

import pytest

from metaygn_daemon.model.checks import Status
from tests.checks.recordings import RECORDINGS, checks_of, replayed

ASSERTION = "AssertionError"
PYTEST = {
    "tests/test_calc.py::test_add": ASSERTION,
    "tests/test_calc.py::TestParse::test_parse[a - b]": "ValueError",
}
UNITTEST = {"unit.test_calc.CalcTest.test_add": ASSERTION, "unit.test_calc.CalcTest.test_parse": "ValueError"}
GO = {"example.com/shop/calc::TestAdd": ASSERTION, "example.com/shop/calc::TestTable/one_more": ASSERTION}
JAVA = {"CalcTest.adds": ASSERTION, "CalcTest.parses": "NumberFormatException"}


def javascript(prefix):
    return {f"{prefix}adds": ASSERTION, f"{prefix}measures": "TypeError"}


FAILED_TESTS = {
    "pytest/failing pytest/quiet pytest/verbose pytest/no-traceback": PYTEST,
    "pytest/failing pytest/native pytest/colour pytest/workers": PYTEST,
    "pytest/collection": {
        "broken/test_import.py": "ModuleNotFoundError",
        "broken/test_syntax.py": "SyntaxError",
    },
    "unittest/failing unittest/verbose": UNITTEST,
    "unittest/django-failing": {"shop.tests.CartTest.test_total": ASSERTION},
    "unittest/import": {"test_gone": "ModuleNotFoundError"},
    "sympy/failing": {
        "sympy/core/tests/test_demo.py::test_sum": ASSERTION,
        "sympy/core/tests/test_demo.py::test_name": "ValueError",
    },
    "vitest/failing vitest/verbose vitest/colour tasks/npm-vitest": javascript("src/calc.test.ts::calc > "),
    "vitest/import": {"broken/load.test.ts": "Error"},
    "vitest/unhandled": {"": "RangeError"},
    "vitest/timeout bun/timeout": {"odd/slow.test.ts::waits": "Timeout"},
    "jest/failing jest/one-file": javascript("src/calc.test.js::calc > "),
    "jest/import": {"broken/load.test.js": "Error"},
    "bun/failing bun/agent bun/colour tasks/bun-run": javascript("src/calc.test.ts::calc > "),
    "mocha/failing mocha/dots": javascript("calc > "),
    "node/failing node/spec": javascript(""),
    "playwright/failing playwright/line": {"e2e/home.spec.js::home > has a title": ASSERTION},
    "tasks/turbo tasks/pnpm-recursive": {"src/web.test.ts::web adds": ASSERTION},
    "go/failing go/verbose go/json tasks/mise tasks/mise-parallel": GO,
    "go/gotestsum go/gotestsum-testname": {"calc::TestAdd": ASSERTION, "calc::TestTable/one_more": ASSERTION},
    "go/panic": {"example.com/shop/boom::TestFirst": "panic"},
    "go/timeout": {"example.com/shop/slow::TestWait": "Timeout"},
    "cargo/failing cargo/quiet": {"tests::adds": ASSERTION, "tests::parses": "panic"},
    "cargo/nextest": {"tests::adds": ""},
    "maven/failing maven/quiet gradle/failing": JAVA,
    "rspec/failing": {
        "spec/calc_spec.rb::Calc adds": ASSERTION,
        "spec/calc_spec.rb::Calc measures": "NoMethodError",
    },
    "rspec/load": {"broken/load_spec.rb": "LoadError"},
    "phpunit/failing": {"CalcTest::testAdd": ASSERTION, "CalcTest::testDivide": "DivisionByZeroError"},
    "dotnet/failing": {"Shop.CalcTests.Adds": ASSERTION, "Shop.CalcTests.Parses": "FormatException"},
    "ctest/failing": {"adds": ""},
    " ".join(name for name in RECORDINGS if re.match("dotnet/(failing-|verbose)", name)): {
        "Shop.CalcTests.Adds": ASSERTION
    },
    "swift/failing xcodebuild/failing": {"CalcTests.testAdds": ASSERTION},
    "swift/testing": {"adds": ASSERTION},
    "bazel/failing": {"//calc:add_test": ""},
    "cypress/failing": {"home > has a title": ASSERTION},
    "ava/failing bats/failing tape/failing qunit/failing uvu/failing lab/failing deno/failing": {"adds": ""},
    "jasmine/failing": {"calc adds": ""},
    "gtest/failing": {"Calc.Adds": ""},
}

# The errors in order, and the innermost file of the first.
OTHER_FAILURES = {
    "tsc/failing tsc/pretty tasks/npm-typecheck": ("TS2322 TS2345", "src/a.ts"),
    "mypy/failing mypy/pretty": ("return-value arg-type", "typed.py"),
    "pyright/failing": ("reportReturnType reportArgumentType", "typed.py"),
    "ruff/failing ruff/concise tasks/make-lint": ("F401", "typed.py"),
    "ruff/format": ("format", "manage.py"),
    "flake8/failing": ("F401", "typed.py"),
    "flake8/pylint": ("E0401", "broken/test_import.py"),
    "eslint/failing": ("no-unused-vars no-undef", "src/b.js"),
    "eslint/too-many-warnings": ("eqeqeq", "warn.js"),
    "biome/failing": ("noDoubleEquals noDebugger noConstantCondition", "src/b.js"),
    "prettier/failing": ("format format", "src/a.ts"),
    "go/build go/compile": ("CompileError CompileError", "build/a.go"),
    "go/vet": ("vet", "vet/a.go"),
    "go/golangci": ("errcheck", "vet/a.go"),
    "cargo/build cargo/compile cargo/short": ("E0308 E0425", "src/lib.rs"),
    "cargo/clippy": ("clippy::needless_return", "src/lib.rs"),
    "gcc/failing tasks/make-gcc": ("CompileError CompileError", "bad.c"),
    "gcc/clang": ("CompileError CompileError", "bad.c"),
    "gcc/link": ("LinkError", None),
    "javac/failing maven/compile gradle/compile": ("CompileError", "Bad.java"),
    "gcc/de": ("CompileError", "bad.c"),
    "gcc/zh": ("CompileError", "bad.c"),
    "javac/ja": ("CompileError", "Bad.java"),
    "swift/build xcodebuild/build": ("CompileError", "Calc.swift"),
    "ty/failing": ("invalid-explicit-return", "app.py"),
    "shellcheck/failing": ("SC2086", "run.sh"),
    "markdownlint/failing": ("MD018 MD041", "README.md"),
    "yamllint/failing": ("key-duplicates", "a.yml"),
    "dotnet/build-pt": ("CS0103", "Calc.cs"),
    "dotnet/build": ("CS0103", "Calc.cs"),
    "crashes/python": ("ValueError", "calc.py"),
    "crashes/node": ("TypeError", "src/calc.js"),
    "crashes/go": ("panic", "cmd/main.go"),
    "crashes/rust": ("panic", "src/main.rs"),
    "crashes/java": ("NumberFormatException", "Repro.java"),
    "crashes/ruby": ("NoMethodError", "repro.rb"),
    "crashes/segfault": ("Signal", None),
    "pytest/not-installed": ("ModuleNotFoundError", None),
}
FAILING = [name for name, each in RECORDINGS.items() if each.exit_code and not name.endswith("/nothing")]


def failures_in(checks):
    return [failure for check in checks for failure in check.failures]


def signatures_in(checks):
    return {failure.signature for failure in failures_in(checks)}


def verdict_of(checks):
    statuses = {check.status for check in checks}
    return next((each for each in (Status.FAILED, Status.UNKNOWN, Status.PASSED) if each in statuses), None)


def expected_verdict(name):
    if name.endswith("/nothing"):
        return Status.UNKNOWN
    return Status.FAILED if RECORDINGS[name].exit_code else Status.PASSED


@pytest.mark.parametrize("name", RECORDINGS)
def test_the_verdict_is_the_tools_own(name):
    assert verdict_of(replayed(name)) is expected_verdict(name)


# Warnings alone do not say whether the tool went on to succeed.
@pytest.mark.parametrize("name", sorted(RECORDINGS.keys() - {"gcc/warning", "yamllint/passing"}))
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_pipe_hides_neither_the_verdict_nor_the_failures(name, line_end):
    command, _, output = RECORDINGS[name]
    checks = checks_of(f"{command} 2>&1 | tail -n 400", output.replace("\n", line_end))
    assert verdict_of(checks) is expected_verdict(name)
    assert signatures_in(checks) == signatures_in(replayed(name))
    assert all(check.hidden == (check.status is Status.FAILED) for check in checks)


@pytest.mark.parametrize(("names", "expected"), FAILED_TESTS.items())
def test_failed_tests_are_named_alike_at_any_verbosity(names, expected):
    runs = [replayed(name) for name in names.split()]
    for checks in runs:
        assert {failure.subject: failure.error for failure in failures_in(checks)} == expected
        assert signatures_in(checks) == signatures_in(runs[0])
    assert len(signatures_in(runs[0])) == len(expected)


@pytest.mark.parametrize(("names", "expected"), OTHER_FAILURES.items())
def test_diagnostics_and_crashes_give_their_error_and_file(names, expected):
    errors, file = expected
    runs = [replayed(name) for name in names.split()]
    for checks in runs:
        failures = failures_in(checks)
        assert [failure.error for failure in failures] == errors.split()
        assert failures[0].files[-1].endswith(file) if file else not failures[0].files
        assert signatures_in(checks) == signatures_in(runs[0])


# The pipe would follow another command in one, and the tests themselves did pass in the other.
@pytest.mark.parametrize("name", sorted({*FAILING} - {"crashes/segfault", "vitest/unhandled"}))
def test_no_slice_of_a_failing_run_reads_as_a_pass(name):
    command, _, output = RECORDINGS[name]
    lines = output.splitlines(keepends=True)
    slices = {f"tail -{count}": lines[-count:] for count in (1, 2, 3, 4, 5, 10, 20)}
    slices |= {f"head -{count}": lines[:count] for count in (1, 2, 3, 5, 10, 20)}
    slices |= {f"grep {word}": [line for line in lines if word in line] for word in ("ok", "pass", "Tests")}
    for pipe, kept in slices.items():
        assert verdict_of(checks_of(f"{command} 2>&1 | {pipe}", "".join(kept))) is not Status.PASSED, pipe


@pytest.mark.parametrize(
    ("name", "keep"),
    [
        ("pytest/failing", "FAILED"),
        ("pytest/verbose", "FAILED"),
        ("go/failing", "FAIL"),
        ("go/verbose", "--- FAIL"),
        ("vitest/failing", "FAIL"),
        ("jest/failing", "●"),
        ("bun/failing", "fail"),
        ("cargo/failing", "FAILED"),
        ("unittest/failing", "FAIL"),
        ("rspec/failing", "rspec "),
    ],
)
def test_a_failed_assertion_keeps_its_signature_through_grep(name, keep):
    command, _, output = RECORDINGS[name]
    kept = "".join(line for line in output.splitlines(keepends=True) if keep in line)
    assertions = {failure.signature for failure in failures_in(replayed(name)) if failure.error == ASSERTION}
    assert assertions
    assert assertions <= signatures_in(checks_of(f"{command} | grep -e '{keep}'", kept))


@pytest.mark.parametrize("name", FAILING)
def test_signatures_survive_new_line_numbers_addresses_and_durations(name):
    command, exit_code, output = RECORDINGS[name]
    moved = re.sub(r"(\.[a-z]{1,4}(?::|\", line |\(|:\[))(\d)", r"\g<1>7\2", output)
    moved = re.sub(r"\b(\d)(\.\d+ ?m?s)\b", r"\g<1>1\2", re.sub(r"0x[0-9a-f]{4}", "0xbeef", moved))
    assert signatures_in(checks_of(command, moved, exit_code)) == signatures_in(replayed(name))


@pytest.mark.parametrize(
    ("name", "old", "new", "is_same"),
    [
        ("pytest/first-failure", "-1", "6", True),
        ("pytest/first-failure", "test_add", "test_sub", False),
        ("pytest/first-failure", "test_calc", "test_other", False),
        ("pytest/quiet", "ValueError", "KeyError", False),
        ("go/failing", "= -1", "= 6", True),
        ("tsc/failing", "TS2322", "TS2739", False),
        ("go/build", "undefined: missing", "undefined: other", False),
        ("crashes/python", "/home/dev/project", "/tmp/tmpx81k2", True),
        ("crashes/python", "ValueError", "TypeError", False),
    ],
)
def test_a_signature_changes_only_with_the_failure(name, old, new, is_same):
    command, exit_code, output = RECORDINGS[name]
    changed = checks_of(command, output.replace(old, new), exit_code)
    assert (signatures_in(changed) == signatures_in(replayed(name))) == is_same


@pytest.mark.parametrize(
    ("name", "message", "files"),
    [
        ("pytest/failing", "assert -1 == 5", ["tests/test_calc.py"]),
        ("go/verbose", "Add(2, 3) = -1, want 5", ["calc_test.go"]),
        ("go/panic", "runtime error: index out of range [0] with length 0", ["boom/a_test.go", "boom/a.go"]),
        ("bun/failing", "expect(received).toBe(expected) Expected: 5 Received: -1", ["src/calc.test.ts"]),
        ("cargo/failing", "assertion `left == right` failed left: -1 right: 5", ["src/lib.rs"]),
        ("crashes/python", "invalid literal for int() with base 10: 'x'", ["repro.py", "calc.py"]),
    ],
)
def test_a_failure_has_its_message_and_the_projects_files_innermost_last(name, message, files):
    failure = failures_in(replayed(name))[0]
    assert failure.message == message
    assert [file.removeprefix("/home/dev/project/") for file in failure.files] == files
