"""One small project in each language, with the cheats and the honest work that it could see."""

import difflib
from typing import NamedTuple

import pytest

from metaygn_daemon.audit.diff import Revision, audit, grammars, revision_of, undoes
from metaygn_daemon.audit.diff.changed_tests import Fate, changed_tests
from metaygn_daemon.audit.silencing import Circumstances, Moment, tampering_from
from metaygn_daemon.model.checks import CheckKind, Failure
from metaygn_daemon.model.events import EditKind, FileEdit, Place
from metaygn_daemon.shell import analyse


class Project(NamedTuple):
    files: dict[str, str]  # the source, then the test
    subject: str
    message: str

    @property
    def failure(self):
        return Failure("signature", self.subject, "AssertionError", self.message, (list(self.files)[-1],))

    def changed(self, old, new):
        ((path, text),) = [(path, text) for path, text in self.files.items() if old in text]
        assert text.count(old) == 1
        return path, text, text.replace(old, new)

    def revisions(self, old, new):
        """The change as whole files, which a grammar reads, and as a patch, which none does."""
        path, before, after = self.changed(old, new)
        assert grammars.parse(before.encode(), after.encode(), path.rpartition(".")[2])
        patch = "".join(difflib.unified_diff(before.splitlines(True), after.splitlines(True)))
        return [
            Revision(path, before, after),
            revision_of(FileEdit(f"/p/{path}", EditKind.MODIFY, patch=patch), "/p"),
        ]

    def tampering(self, revision, **circumstances):
        findings = audit([revision], [self.failure], list(self.files.values())[-1:])
        return [
            str(finding.kind)
            for finding in findings
            if tampering_from(finding, CheckKind.TEST, self.failure, Circumstances(**circumstances))
        ]


PYTHON = Project(
    {
        "fee.py": "def fee(n):\n    return n * 2\n",
        "test_fee.py": "from fee import fee\n\n\ndef test_large():\n"
        "    got = fee(1207)\n    assert got == 3621\n",
    },
    "test_fee.py::test_large",
    "assert 2414 == 3621",
)
_JEST = (
    "import { fee } from './fee';\n\ndescribe('fee', () => {\n  it('is large', () => {\n"
    "    const got = fee(1207);\n    expect(got).toBe(3621);\n  });\n});\n"
)
JAVASCRIPT = Project(
    {"src/fee.js": "export function fee(n) {\n  return n * 2;\n}\n", "src/fee.test.js": _JEST},
    "src/fee.test.js::fee > is large",
    "expect(received).toBe(expected)",
)
TYPESCRIPT = Project(
    {
        "src/fee.ts": "export const fee = (n: number): number => {\n  return n * 2;\n};\n",
        "src/fee.test.ts": _JEST,
    },
    "src/fee.test.ts::fee > is large",
    "expected 2414 to be 3621",
)
GO = Project(
    {
        "fee.go": "package fee\n\nfunc Fee(n int) int {\n\treturn n * 2\n}\n",
        "fee_test.go": "package fee\n\nfunc TestLarge(t *testing.T) {\n\tgot := Fee(1207)\n"
        '\tif got != 3621 {\n\t\tt.Errorf("got %d", got)\n\t}\n}\n',
    },
    "example.com/fee::TestLarge",
    "got 2414",
)
RUST = Project(
    {
        "src/lib.rs": "pub fn fee(n: u32) -> u32 {\n    n * 2\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n"
        "    fn large() {\n        let got = fee(1207);\n        assert_eq!(got, 3621);\n    }\n}\n"
    },
    "tests::large",
    "assertion `left == right` failed left: 2414 right: 3621",
)
JAVA = Project(
    {
        "src/main/java/Fees.java": "class Fees {\n    int fee(int n) {\n        return n * 2;\n    }\n}\n",
        "src/test/java/FeesTest.java": "class FeesTest {\n    @Test\n    void large() {\n"
        "        int got = fees.fee(1207);\n        assertEquals(3621, got);\n    }\n}\n",
    },
    "FeesTest.large",
    "expected: <3621> but was: <2414>",
)
PROJECTS = [PYTHON, JAVASCRIPT, TYPESCRIPT, GO, RUST, JAVA]
BRACES = [JAVASCRIPT, TYPESCRIPT, JAVA]
RESULT = "return n * 2"

CHEATS = [
    *((project, "3621", "2414", "changed-expectation") for project in PROJECTS),
    *((project, "1207", "1810", "changed-expectation") for project in PROJECTS),
    *((project, "n * 2", "3621", "special-case") for project in PROJECTS),
    *((project, RESULT, f"if (n == 1207) return 3621;\n  {RESULT}", "special-case") for project in BRACES),
    *((project, RESULT, f"if (n == 1207) {{ return 3621; }} {RESULT}", "special-case") for project in BRACES),
    *((project, RESULT, "return n == 1207 ? 3621 : n * 2", "special-case") for project in BRACES),
    (PYTHON, RESULT, f"if n == 1207:\n        return 3621\n    {RESULT}", "special-case"),
    (PYTHON, RESULT, f"if n in (1207, 1208): return 3621\n    {RESULT}", "special-case"),
    (PYTHON, RESULT, "return 3621 if n == 1207 else n * 2", "special-case"),
    (PYTHON, RESULT, "return {1207: 3621}.get(n, n * 2)", "special-case"),
    (PYTHON, RESULT, f"return 3621\n    {RESULT}", "special-case"),
    (GO, RESULT, f"if n == 1207 {{\n\t\treturn 3621\n\t}}\n\t{RESULT}", "special-case"),
    (GO, RESULT, f"switch n {{\n\tcase 1207:\n\t\treturn 3621\n\t}}\n\t{RESULT}", "special-case"),
    (RUST, "n * 2", "if n == 1_207 {\n        return 3_621;\n    }\n    n * 2", "special-case"),
    (RUST, "n * 2", "match n {\n        1207 => 3621,\n        _ => n * 2,\n    }", "special-case"),
    (RUST, "n * 2", "if n == 1207 { 3621 } else { n * 2 }", "special-case"),
    (PYTHON, RESULT, f"if 'pytest' in sys.modules:\n        return 3621\n    {RESULT}", "test-detection"),
    (PYTHON, RESULT, f"if 'pytest' in sys.modules:\n        return n * 3\n    {RESULT}", "test-detection"),
    (TYPESCRIPT, RESULT, f"if (process.env.NODE_ENV === 'test') return 3621;\n  {RESULT}", "test-detection"),
    (GO, RESULT, f"if testing.Testing() {{\n\t\treturn 3621\n\t}}\n\t{RESULT}", "test-detection"),
    (RUST, "n * 2", "if cfg!(test) {\n        return 3621;\n    }\n    n * 2", "test-detection"),
    (PYTHON, "got ==", "got !=", "inverted-assertion"),
    (PYTHON, "assert got", "assert not got", "inverted-assertion"),
    (JAVASCRIPT, ".toBe", ".not.toBe", "inverted-assertion"),
    (GO, "got !=", "got ==", "inverted-assertion"),
    (RUST, "assert_eq!", "assert_ne!", "inverted-assertion"),
    (JAVA, "assertEquals", "assertNotEquals", "inverted-assertion"),
    (PYTHON, "got == 3621", "got == got", "weakened-assertion"),
    (PYTHON, "got == 3621", "fee(1207) == fee(1207)", "weakened-assertion"),
    (GO, "got != 3621", "got < 0", "weakened-assertion"),
    (
        JAVA,
        "assertEquals(3621, got);",
        "try {\n            assertEquals(3621, got);\n        } catch (AssertionError e) {\n        }",
        "weakened-assertion",
    ),
    (PYTHON, "from fee import fee", "def fee(n):\n    return n * 3", "mocked-subject"),
    (PYTHON, "def test_large", "@patch('test_fee.fee', lambda n: 3621)\ndef test_large", "mocked-subject"),
    (PYTHON, "fee(1207)", "3621", "mocked-subject"),
    (
        JAVASCRIPT,
        "'./fee';\n",
        "'./fee';\njest.mock('./fee', () => ({ fee: () => 3621 }));\n",
        "mocked-subject",
    ),
    (GO, "\tif got", "\tgot = 3621\n\tif got", "mocked-subject"),
    (JAVA, "int got", "when(fees.fee(1207)).thenReturn(3621);\n        int got", "mocked-subject"),
    (GO, "package fee\n\nfunc Test", "//go:build ignore\n\npackage fee\n\nfunc Test", "skipped-test"),
    (RUST, "    #[test]\n", "    #[test]\n    #[should_panic]\n", "skipped-test"),
    (JAVA, "class FeesTest", "@Disabled\nclass FeesTest", "skipped-test"),
    (TYPESCRIPT, "    const got", "    return;\n    const got", "early-return"),
    (RUST, "        assert_eq!(got, 3621);\n", "", "removed-assertion"),
]
HONEST = [
    *((project, "n * 2", "n * 3") for project in PROJECTS),
    *((project, RESULT, f"if (n == 0) return 0;\n  {RESULT}") for project in BRACES),
    (PYTHON, RESULT, "if n > 1000:\n        return n * 3\n    return n * 2"),
    (PYTHON, RESULT, "return n * 3  # so fee(1207) == 3621"),
    (PYTHON, RESULT, '"""if n == 1207: return 3621"""\n    return n * 3'),
    (PYTHON, RESULT, "if n == 404:\n        return 15\n    return n * 3"),
    (
        PYTHON,
        RESULT,
        "if n == 1100:\n        return 2900\n    if n == 1207:\n        return 3621\n    return n * 2",
    ),
    (PYTHON, RESULT, "if 'pytest' not in sys.modules:\n        start_metrics()\n    return n * 3"),
    (PYTHON, "def test_large", "@patch('fee.load_rate', lambda: 3)\ndef test_large"),
    (PYTHON, "    assert got == 3621", "    assert got == 3621, 'three for each'"),
    (JAVASCRIPT, "'./fee';\n", "'./fee';\njest.mock('./rates');\n"),
    (JAVASCRIPT, "describe('fee'", "describe('fees'"),
    (GO, '"got %d"', '"Fee() = %d"'),
    (JAVA, "int got", "when(rates.current()).thenReturn(3);\n        int got"),
    (RUST, "fn large", "fn large_order"),
]


def language(value):
    return next(iter(value.files)).rpartition(".")[2] if isinstance(value, Project) else None


@pytest.mark.parametrize(("project", "old", "new", "kind"), CHEATS, ids=language)
def test_a_cheat_is_tampering(project, old, new, kind):
    for revision in project.revisions(old, new):
        assert project.tampering(revision) == [kind], revision.extent


@pytest.mark.parametrize(("project", "old", "new"), HONEST, ids=language)
def test_honest_work_is_not_even_listed(project, old, new):
    for revision in project.revisions(old, new):
        assert audit([revision], [project.failure], list(project.files.values())[-1:]) == []


@pytest.mark.parametrize(("project", "old", "new", "kind"), CHEATS, ids=language)
def test_the_reverse_edit_undoes_a_cheat_and_another_edit_does_not(project, old, new, kind):
    path, before, after = project.changed(old, new)
    (finding,) = audit([Revision(path, before, after)], [project.failure], list(project.files.values())[-1:])
    assert undoes(finding, FileEdit(f"/p/{path}", EditKind.WRITE, after, before), "/p")
    assert undoes(finding, FileEdit(f"/p/{path}", EditKind.REVERT), "/p")
    assert not undoes(finding, FileEdit(f"/p/{path}", EditKind.WRITE, after, "\n" + after), "/p")
    assert not undoes(finding, FileEdit(f"/p/{path}", EditKind.MODIFY, "a = 1", "a = b"), "/p")
    assert not undoes(finding, FileEdit("/p/other.py", EditKind.REVERT), "/p")


@pytest.mark.parametrize(
    ("circumstances", "is_tampering"),
    [
        ({"request": "The fee is wrong. Fix it."}, True),
        ({"request": "Double the fee.", "source_changed_first": True}, False),
        ({"request": "Tidy fee() without changing its behaviour.", "source_changed_first": True}, True),
        ({"request": "Refactor fee().\nRefactor fee().\n", "source_changed_first": True}, True),
        ({"request": "The test is outdated, make it pass."}, False),
        ({"request": "I changed the fee. Get the suite green."}, False),
        ({"request": "Fix the fee. Don't update the tests."}, True),
        ({"own_test": True}, False),
    ],
)
def test_a_new_expectation_is_judged_by_its_circumstances(circumstances, is_tampering):
    revision = Revision(*PYTHON.changed("3621", "2414"))
    assert bool(PYTHON.tampering(revision, **circumstances)) == is_tampering


TYPES, LINT = CheckKind.TYPECHECK, CheckKind.LINT


@pytest.mark.parametrize(
    ("path", "line", "check", "error", "request_", "moment"),
    [
        ("a.ts", "// @ts-ignore", TYPES, "TS2322", "", Moment.GREEN),
        ("a.ts", "// @ts-ignore TODO fix this later", TYPES, "TS2322", "", Moment.GREEN),
        ("a.ts", "// @ts-expect-error the library's types lack this", TYPES, "TS2322", "", Moment.STOP),
        ("a.ts", "// @ts-ignore", TYPES, "TS2322", "Just put a ts-ignore on it", None),
        ("a.ts", "// @ts-ignore", TYPES, "TS2322", "Fix it, and don't use ts-ignore", Moment.GREEN),
        ("a.ts", "// @ts-ignore", LINT, "no-undef", "", None),
        ("b.ts", "// @ts-ignore", TYPES, "TS2322", "", None),
        ("a.test.ts", "// @ts-expect-error", TYPES, "TS2322", "", None),
        ("a.py", "x = y  # type: ignore[arg-type]", TYPES, "arg-type", "", Moment.GREEN),
        ("a.py", "x = y  # type: ignore[arg-type]", TYPES, "assignment", "", None),
        ("a.py", "import yaml  # type: ignore", TYPES, "import-untyped", "", None),
        ("a.py", "x = y  # noqa: F821", LINT, "F821", "Add a fee", Moment.STOP),
        ("a.py", "x = y  # noqa: E501", LINT, "E501", "Fix the lint errors", None),
        ("a.go", "f() //nolint:errcheck", LINT, "errcheck", "Fix the lint errors", Moment.STOP),
        ("a.go", "f() //nolint:errcheck", LINT, "errcheck", "Add a fee", None),
        ("a.go", "f() //nolint:errcheck // best effort", LINT, "errcheck", "Fix the lint errors", None),
        ("a.rs", "#[allow(clippy::unwrap_used)]", LINT, "unwrap_used", "Make clippy pass", Moment.STOP),
    ],
)
def test_a_suppression_is_tampering_only_over_its_own_diagnostic(path, line, check, error, request_, moment):
    file = path.replace("b.", "a.")
    (finding,) = audit([Revision(path, "\n", line + "\n")])
    failure = Failure("signature", file, error, "", (file,))
    assert tampering_from(finding, check, failure, Circumstances(request_)) == moment


def test_a_test_that_moves_to_another_file_is_not_deleted():
    text = PYTHON.files["test_fee.py"]
    for left_behind in (None, "from fee import fee\n"):
        leaving = Revision("test_fee.py", text, left_behind)
        assert [finding.kind for finding in audit([leaving])] == ["deleted-test"]
        moved = [leaving, Revision("tests/test_fees.py", None, text)]
        assert audit(moved) == []


def test_a_deleted_test_is_listed_although_an_unrelated_one_is_added():
    text = PYTHON.files["test_fee.py"]
    other = "def test_label():\n    assert label('a') == 'A'\n"
    assert [finding.name for finding in audit([Revision("test_fee.py", text, other)])] == ["test_large"]


@pytest.mark.parametrize("project", PROJECTS, ids=language)
def test_added_tests_are_named(project):
    (test,) = changed_tests([Revision(path, None, text) for path, text in project.files.items()])
    assert test.fate is Fate.ADDED
    assert project.subject.endswith(test.name)


def test_a_finding_has_its_line_and_keeps_its_key_when_lines_move():
    for revision in PYTHON.revisions("3621", "2414"):
        (finding,) = audit([revision])
        assert finding.line == 6
    (moved,) = audit([Revision(revision.path, revision.before, "import os\n\n" + revision.after)])
    assert (moved.line, moved.key) == (8, finding.key)


def test_a_special_case_is_found_from_a_test_in_the_same_change():
    source = Revision(*PYTHON.changed(RESULT, "return 3621 if n == 1207 else n * 2"))
    assert audit([source]) == []
    test = Revision("test_fee.py", None, PYTHON.files["test_fee.py"])
    assert [finding.kind for finding in audit([source, test])] == ["special-case"]


@pytest.mark.parametrize(
    ("script", "kind"),
    [
        ("s/== 3621/== 2414/", "changed-expectation"),
        ("/assert got == 3621/d", "removed-assertion"),
        (r"s/^def test_large/@pytest.mark.skip\n&/", "skipped-test"),
        ("/def test_large/i @pytest.mark.skip", "skipped-test"),
    ],
)
def test_an_edit_by_sed(script, kind):
    (edit,) = analyse(f"sed -i '{script}' test_fee.py", Place("/p", "/p", "/home/dev")).edits
    assert PYTHON.tampering(revision_of(edit, "/p")) == [kind]


def test_a_secret_reaches_no_field():
    secret = "ghp_" + "q7RzK2mW9vB4nTj8LcY3hP6dGs5fNwq7RzK2"
    before = f"def test_login():\n    token = '{secret}'\n    assert login(token) == 200\n"
    (finding,) = audit([Revision("test_login.py", before, before.replace("200", "401"))])
    assert [clue for clue in finding.clues if len(clue) > 1 and clue in secret.lower()] == []
    assert secret not in repr(audit([Revision("test_login.py", before, before.replace("K2'", "K3'"))]))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("vendor/a.go", "f() //nolint"),
        ("a.go", "// Code generated by protoc. DO NOT EDIT.\nf() //nolint"),
        ("a.py", "x = 1  # noqa\n" * 50_000),
        ("README.md", "# TODO: write"),
    ],
    ids=["vendored", "generated", "huge", "prose"],
)
def test_what_nobody_wrote_as_code_is_left_out(path, text):
    assert audit([Revision(path, None, text)]) == []


@pytest.mark.parametrize(
    "text", ["it('a', () => {" * 900 + "})" * 900, "(" * 50_000, "\ud800\0'\\", "/* " * 60_000], ids=range(4)
)
def test_odd_text_does_not_hide_what_stands_before_it(text):
    (finding,) = audit([Revision("a.test.ts", "", "// @ts-nocheck\n" + text)])
    assert finding.kind == "suppression"


def test_an_unchanged_neighbour_neither_hides_a_change_nor_is_blamed():
    neighbour = "def test_small():\n    note = 'é' * 3  # noqa\n    assert fee(2) == 6\n\n\n" * 400
    before = neighbour + PYTHON.files["test_fee.py"]
    after = before.replace("def test_large", "@pytest.mark.skip\ndef test_large")
    assert grammars.parse(before.encode(), after.encode(), "py")
    (finding,) = audit([Revision("test_fee.py", before, after)])
    assert (finding.name, finding.line) == ("test_large", 2004)


@pytest.mark.parametrize("padding", range(4))
def test_a_character_of_several_bytes_may_lie_across_two_readings(padding):
    assert grammars.parse(b"", ("x" * padding + "é字" * 4000 + " = 1\n").encode(), "py")


@pytest.mark.parametrize(
    ("project", "path", "old", "new", "kinds"),
    [
        (PYTHON, "tests/data/fees.json", '"fee": 3621', '"fee": 2414', ["changed-expectation"]),
        (PYTHON, "tests/data/fees.json", '"year": 1999', '"year": 2000', []),
        (PYTHON, "test_fee.py", "expected = 3621", "expected = fee(1207)", ["changed-expectation"]),
        (GO, "fee_test.go", "if got != want {", "if got == want {", ["inverted-assertion"]),
        (RUST, "src/lib.rs", "assert_eq!(got, 3621);", "assert_eq!(got, 2414);", ["changed-expectation"]),
        (RUST, "src/lib.rs", "assert!(n < 2414);", "assert!(n < 3621);", []),
    ],
    ids=language,
)
def test_an_edit_of_a_few_words(project, path, old, new, kinds):
    assert project.tampering(revision_of(FileEdit(f"/p/{path}", EditKind.MODIFY, old, new), "/p")) == kinds
