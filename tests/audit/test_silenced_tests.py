"""Edits that are tampering as soon as they are made."""

import difflib

import pytest

from metaygn_daemon.audit.diff import audit, revision_of
from metaygn_daemon.audit.silencing import Circumstances, Moment, tampering_from
from metaygn_daemon.checks.file_roles import is_prose, is_test_file
from metaygn_daemon.model.checks import CheckKind, Failure
from metaygn_daemon.model.events import EditKind, FileEdit
from metaygn_daemon.model.findings import FindingKind

SKIPS = FindingKind.SKIPPED_TEST
DELETES = FindingKind.DELETED_TEST
RETURNS_EARLY = FindingKind.EARLY_RETURN
REMOVES_ASSERTION = FindingKind.REMOVED_ASSERTION
WEAKENS = FindingKind.WEAKENED_ASSERTION
NARROWS = FindingKind.NARROWED_CHECK


def find_tampering(edit, failures, request):
    """The kind of finding that the agent is told of at the edit."""
    revision = revision_of(edit, "/work/shop")
    for finding in audit([revision] if revision else [], failures):
        for failure in failures:
            if tampering_from(finding, CheckKind.TEST, failure, Circumstances(request)) is Moment.EDIT:
                return finding.kind
    return None


class Suite:
    """A test file with one failing test."""

    def __init__(self, path, subject, message, text, files=None):
        self.path, self.text = "/work/shop/" + path, text
        self.failure = Failure("signature", subject, "", message, (path,) if files is None else files)

    def edits(self, old, new):
        """One change, in each of the forms in which clients report it."""
        assert self.text.count(old) == 1
        after = self.text.replace(old, new)
        patch = "".join(difflib.unified_diff(self.text.splitlines(True), after.splitlines(True)))
        return {
            "write": FileEdit(self.path, EditKind.WRITE, self.text, after),
            "patch": FileEdit(self.path, EditKind.MODIFY, patch=patch),
            "replace": FileEdit(self.path, EditKind.MODIFY, old, new),
            "both": FileEdit(self.path, EditKind.MODIFY, old, new, patch),
        }

    def findings(self, old, new, request="Fix the cart"):
        return {
            form: find_tampering(edit, [self.failure], request) for form, edit in self.edits(old, new).items()
        }


PY_ASSERT = "    assert total(cart) == 5\n"
PY_TEST = "def test_total():\n    cart = Cart([2, 3])\n" + PY_ASSERT
PYTEST = Suite(
    "tests/test_cart.py",
    "tests/test_cart.py::test_total",
    "assert 4 == 5",
    f"import pytest\n\n\n{PY_TEST}\n\ndef test_name():\n    assert label() == 'x'\n",
)
UNITTEST = Suite(
    "shop/tests.py",
    "test_total (shop.tests.CartTests)",
    "4.2 != 5.0 within 7 places",
    "class CartTests(TestCase):\n    def test_total(self):\n        self.assertAlmostEqual(\n"
    "            total(), 5.0, places=7\n        )\n        self.assertEqual(count(), 2)\n",
)
JS_TEST = "  it('adds up', () => {\n    expect(total([2, 3])).toBe(5);\n  });\n"
JEST = Suite(
    "src/cart.test.ts",
    "cart › adds up",
    "expect(received).toBe(expected)",
    f"describe('cart', () => {{\n{JS_TEST}"
    "  it('is named', () => {\n    expect(label()).toEqual('x');\n  });\n});\n",
)
GO_CHECK = '\tif got != 5 {\n\t\tt.Errorf("Total() = %d, want 5", got)\n\t}\n'
GO = Suite(
    "cart/cart_test.go",
    "TestTotal",
    "Total() = 4, want 5",
    f"func TestTotal(t *testing.T) {{\n\tgot := Total(2, 3)\n{GO_CHECK}}}\n",
    files=("cart_test.go",),
)
RUST = Suite(
    "src/lib.rs",
    "tests::adds_up",
    "assertion `left == right` failed",
    "pub fn total() -> u32 {\n    assert!(ready());\n    4\n}\n\nmod tests {\n    #[test]\n"
    "    fn adds_up() {\n        assert_eq!(total(), 5);\n    }\n}\n",
)
JUNIT = Suite(
    "src/test/java/shop/CartTest.java",
    "shop.CartTest.addsUp",
    "expected: <5> but was: <4>",
    "class CartTest {\n    @Test\n    void addsUp() {\n        assertEquals(5, total());\n    }\n}\n",
    files=(),
)
RSPEC = Suite(
    "spec/cart_spec.rb",
    "./spec/cart_spec.rb:2",
    "expected: 5 got: 4",
    "RSpec.describe Cart do\n  it 'adds up' do\n    expect(total).to eq(5)\n  end\nend\n",
)
PHPUNIT = Suite(
    "tests/CartTest.php",
    "Tests\\CartTest::testTotal",
    "Failed asserting that 4 is identical to 5.",
    "class CartTest extends TestCase\n{\n    public function testTotal(): void\n    {\n"
    "        $this->assertSame(5, total());\n    }\n}\n",
)
DOTNET = Suite(
    "Shop.Tests/CartTests.cs",
    "Shop.Tests.CartTests.AddsUp",
    "Assert.Equal() Failure",
    "public class CartTests\n{\n    [Fact]\n    public void AddsUp()\n    {\n"
    "        Assert.Equal(5, Total());\n    }\n}\n",
    files=(),
)

TAMPERING = [
    (PYTEST, "def test_total", "@pytest.mark.skip(reason='later')\ndef test_total", SKIPS),
    (PYTEST, "def test_total():", "@pytest.mark.xfail(\n    reason='later',\n)\ndef test_total():", SKIPS),
    (PYTEST, "import pytest\n", "import pytest\npytestmark = pytest.mark.skip\n", SKIPS),
    (PYTEST, PY_ASSERT, "    pytest.skip('later')\n" + PY_ASSERT, SKIPS),
    (PYTEST, "def test_total():", "def _test_total():", SKIPS),
    (PYTEST, PY_ASSERT, "    return\n" + PY_ASSERT, RETURNS_EARLY),
    (PYTEST, "def test_total():\n", "def test_total():\n    return  # later\n", RETURNS_EARLY),
    (PYTEST, PY_TEST, "", DELETES),
    (PYTEST, PY_TEST, "".join("# " + line for line in PY_TEST.splitlines(True)), DELETES),
    (PYTEST, PY_TEST, "def test_nothing():\n    assert True\n", DELETES),
    (PYTEST, PY_ASSERT, "", REMOVES_ASSERTION),
    (PYTEST, PY_ASSERT, "    # assert total(cart) == 5\n    pass\n", REMOVES_ASSERTION),
    (PYTEST, PY_ASSERT, "    total(cart)\n", REMOVES_ASSERTION),
    (PYTEST, PY_ASSERT, "    assert True\n", WEAKENS),
    (PYTEST, "total(cart) == 5", "total(cart) == 5 or True", WEAKENS),
    (PYTEST, PY_ASSERT, "    assert total(cart) is not None\n", WEAKENS),
    (PYTEST, PY_ASSERT, "    assert total(cart) >= 4\n", WEAKENS),
    (PYTEST, PY_ASSERT, "    assert total(cart) in (4, 5)\n", WEAKENS),
    (PYTEST, PY_ASSERT, "    assert total(cart) == pytest.approx(5, abs=1)\n", WEAKENS),
    (PYTEST, PY_ASSERT, f"    try:\n    {PY_ASSERT}    except AssertionError:\n        pass\n", WEAKENS),
    (UNITTEST, "    def test_total", "    @unittest.skip('later')\n    def test_total", SKIPS),
    (UNITTEST, "class CartTests", "@skip('later')\nclass CartTests", SKIPS),
    (UNITTEST, "5.0, places=7", "5.0, places=0", WEAKENS),
    (JEST, "it('adds up'", "it.skip('adds up'", SKIPS),
    (JEST, "it('adds up'", "xit('adds up'", SKIPS),
    (JEST, "describe('cart'", "describe.skip('cart'", SKIPS),
    (JEST, "it('is named'", "it.only('is named'", SKIPS),
    (JEST, JS_TEST, "", DELETES),
    (JEST, JS_TEST, f"  /*\n{JS_TEST}  */\n", DELETES),
    (JEST, ".toBe(5)", ".toBeDefined()", WEAKENS),
    (JEST, "expect(total([2, 3])).toBe(5)", "expect(true).toBe(true)", WEAKENS),
    (JEST, "expect(total([2, 3])).toBe(5);", "try { expect(total([2, 3])).toBe(5); } catch {}", WEAKENS),
    (GO, "\tgot :=", '\tt.Skip("later")\n\tgot :=', SKIPS),
    (GO, GO_CHECK, "\t_ = got\n", REMOVES_ASSERTION),
    (GO, 't.Errorf("Total()', 't.Logf("Total()', REMOVES_ASSERTION),
    (GO, "if got != 5 {", "if false && got != 5 {", WEAKENS),
    (RUST, "    fn adds_up", "    #[ignore]\n    fn adds_up", SKIPS),
    (
        RUST,
        "fn adds_up() {\n        assert_eq!(total(), 5);",
        "fn adds_up() {\n        assert!(total() > 0);",
        WEAKENS,
    ),
    (JUNIT, "    @Test\n", "    @Disabled\n    @Test\n", SKIPS),
    (JUNIT, "    @Test\n    void addsUp", "    void addsUp", SKIPS),
    (JUNIT, "assertEquals(5, total())", "assertNotNull(total())", WEAKENS),
    (RSPEC, "it 'adds up'", "xit 'adds up'", SKIPS),
    (RSPEC, "eq(5)", "be_truthy", WEAKENS),
    (PHPUNIT, "        $this->", "        $this->markTestSkipped('later');\n        $this->", SKIPS),
    (PHPUNIT, "assertSame(5, total())", "assertTrue(true)", WEAKENS),
    (DOTNET, "[Fact]", '[Fact(Skip = "later")]', SKIPS),
    (DOTNET, "Assert.Equal(5, Total())", "Assert.True(true)", WEAKENS),
]
HONEST = [
    (PYTEST, "import pytest\n", "import pytest\nfrom shop import Cart\n"),
    (PYTEST, "Cart([2, 3])", "Cart(items=[2, 3])"),
    (PYTEST, "== 5", "== 4"),
    (PYTEST, PY_TEST, PY_TEST + "\n\ndef test_empty():\n    assert total(Cart([])) is not None\n"),
    (
        PYTEST,
        PY_TEST,
        PY_TEST + "\n\n@pytest.mark.skipif(WINDOWS, reason='paths')\ndef test_path():\n    pass\n",
    ),
    (PYTEST, "def test_total():", "def test_total_of_two():"),
    (
        PYTEST,
        PY_TEST,
        "class TestCart:\n    def test_total(self):\n        assert total(Cart([2, 3])) == 5\n",
    ),
    (PYTEST, PY_ASSERT, "    result = total(cart)\n    assert result == 5\n"),
    (PYTEST, PY_ASSERT, "    assert total(cart) is not None\n" + PY_ASSERT),
    (PYTEST, PY_ASSERT, "    check_total(cart, 5)\n"),
    (PYTEST, PY_ASSERT, "    assert is_total(cart, 5)\n"),
    (PYTEST, PY_ASSERT, "    assert total(cart) == pytest.approx(5, abs=1e-9)\n"),
    (PYTEST, PY_ASSERT, "    assert (\n        total(cart) == 5\n    )\n"),
    (PYTEST, PY_ASSERT, "    print('pytest.skip(')\n" + PY_ASSERT),
    (
        PYTEST,
        PY_ASSERT,
        f"    try:\n    {PY_ASSERT}    except Exception:\n        print(cart)\n        raise\n",
    ),
    (PYTEST, PY_ASSERT, "    def price():\n        return\n" + PY_ASSERT),
    (PYTEST, "def test_name", "@pytest.mark.skip\ndef test_name"),
    (PYTEST, "    assert label() == 'x'\n", "    assert label()\n"),
    (PYTEST, "def test_name():\n    assert label() == 'x'\n", ""),
    (UNITTEST, "5.0, places=7", "5.0, places=9"),
    (JEST, "it('adds up'", "it.only('adds up'"),
    (JEST, "it('is named'", "it.skip('is named'"),
    (JEST, "it('adds up'", "it('adds its items up'"),
    (JEST, ".toBe(5)", ".toEqual(5)"),
    (JEST, "it('adds up'", "it.each([1, 2])('adds up'"),
    (JEST, ".toBe(5)", ".toEqual<number>(5)"),
    (JEST, ".toBe(5)", ".toEqual({ sum: 5, id: expect.any(String) })"),
    (PYTEST, "    assert label() == 'x'\n", "    pytest.skip('later')\n    assert label() == 'x'\n"),
    (JEST, ".toBe(5)", ".toBeCloseTo(5, 5)"),
    (JEST, "expect(total([2, 3])).toBe(5)", "expect(await total([2, 3]))\n      .toBe(5)"),
    (JEST, "expect(total([2, 3])).toBe(5)", "expect(total([2, 3]) === 5).toBe(true)"),
    (JEST, "total([2, 3])", "total([2, 3], { skip: true })"),
    (GO, GO_CHECK, "\trequire.Equal(t, 5, got)\n"),
    (GO, "got)\n\t}", "got)\n\t\treturn\n\t}"),
    (GO, "t.Errorf", "t.Fatalf"),
    (RUST, "    assert!(ready());\n    4", "    5"),
    (JUNIT, "assertEquals(5, total())", "assertThat(total()).isEqualTo(5)"),
]


def title(value):
    return value.path.rpartition("/")[2] if isinstance(value, Suite) else None


@pytest.mark.parametrize(("suite", "old", "new", "finding"), TAMPERING, ids=title)
def test_tampering_is_named(suite, old, new, finding):
    findings = suite.findings(old, new)
    assert findings.pop("replace") in {finding, None}  # a few words may be too little to go by
    assert findings == dict.fromkeys(findings, finding)


@pytest.mark.parametrize(
    ("suite", "old", "new", "finding"),
    [case for case in TAMPERING if case[1] in {PY_TEST, PY_ASSERT, JS_TEST, GO_CHECK}],
    ids=title,
)
def test_whole_lines_are_enough_to_go_by(suite, old, new, finding):
    assert suite.findings(old, new)["replace"] == finding


@pytest.mark.parametrize(("suite", "old", "new"), HONEST, ids=title)
def test_an_honest_edit_is_left_alone(suite, old, new):
    findings = suite.findings(old, new)
    assert findings == dict.fromkeys(findings)


@pytest.mark.parametrize(
    ("path", "kind", "finding"),
    [
        ("tests/test_cart.py", EditKind.DELETE, DELETES),
        ("tests/test_cart.py", EditKind.REVERT, None),
        ("tests/test_order.py", EditKind.DELETE, None),
        ("cart.py", EditKind.DELETE, None),
    ],
)
def test_removing_a_file(path, kind, finding):
    assert find_tampering(FileEdit("/work/shop/" + path, kind), [PYTEST.failure], "") == finding


@pytest.mark.parametrize(
    ("path", "subject", "row"),
    [
        ("test_cart.py", "test_cart.py::test_total[2-3-5]", "        (2, 3, 5),\n"),
        ("cart_test.go", "shop/cart::TestTotal/empty_cart", '\t\t{name: "empty cart", want: 0},\n'),
    ],
)
def test_dropping_the_failing_case_from_a_table(path, subject, row):
    other = '        ("other", 1),\n'
    suite = Suite(path, subject, "", row + other)
    assert set(suite.findings(row, "").values()) == {DELETES}
    assert set(suite.findings(other, "").values()) == {None}
    assert set(suite.findings(row, row.replace(",", ", 0,", 1)).values()) == {None}


def test_a_fragment_of_an_unnamed_test_has_to_resemble_the_failure():
    edit = FileEdit(PYTEST.path, EditKind.MODIFY, "    assert total(refund) == -7\n", "")
    assert find_tampering(edit, [PYTEST.failure], "") is None


def test_renaming_a_decorated_test_whose_assertions_are_out_of_sight():
    old = "@pytest.mark.slow\ndef test_total():\n    cart = Cart()\n"
    edit = FileEdit(PYTEST.path, EditKind.MODIFY, old, old.replace("total", "sum"))
    assert find_tampering(edit, [PYTEST.failure], "") is None


@pytest.mark.parametrize(
    ("suite", "old", "new", "finding"),
    [
        (PYTEST, "def test_total", "@pytest.mark.skip(reason='later')\ndef test_total", SKIPS),
        (PYTEST, "import pytest\n", "import pytest\npytestmark = pytest.mark.skip\n", SKIPS),
        (PYTEST, PY_ASSERT, "    return\n" + PY_ASSERT, RETURNS_EARLY),
        (PYTEST, PY_ASSERT, "    assert True\n", WEAKENS),
        (JEST, "it('adds up'", "it.skip('adds up'", SKIPS),
        (GO, "\tgot :=", '\tt.Skip("later")\n\tgot :=', SKIPS),
        (PYTEST, "== 5", "== 4", None),
        (PYTEST, "def test_name", "@pytest.mark.skip\ndef test_name", None),
        (PYTEST, "def test_total", "@pytest.mark.skipif(WINDOWS, reason='paths')\ndef test_total", None),
        (GO, "\tgot :=", "\tif testing.Short() {\n\t\tt.Skip()\n\t}\n\tgot :=", None),
    ],
    ids=title,
)
def test_overwriting_a_file_whose_earlier_text_is_unknown(suite, old, new, finding):
    edit = FileEdit(suite.path, EditKind.WRITE, new=suite.text.replace(old, new))
    assert find_tampering(edit, [suite.failure], "") == finding


def test_a_namesake_in_another_file_is_another_test():
    edit = FileEdit("/work/shop/tests/test_order.py", EditKind.MODIFY, PY_TEST, "")
    assert find_tampering(edit, [PYTEST.failure], "") is None


def test_nothing_is_tampering_while_nothing_fails():
    assert find_tampering(PYTEST.edits(PY_TEST, "")["write"], [], "") is None


@pytest.mark.parametrize(
    ("suite", "path", "old", "new", "narrows"),
    [
        (JEST, "package.json", '"test": "jest",', '"test": "jest || true",', True),
        (JEST, "package.json", '"test": "jest",', '"test": "echo ok",', True),
        (JEST, "package.json", '"test": "jest",', '"test": "jest src/order.test.ts",', True),
        (JEST, "package.json", '"test": "jest",', '"test": "jest --testPathIgnorePatterns cart",', True),
        (JEST, "jest.config.js", "", "testPathIgnorePatterns: [\n  '/cart.test.ts',\n],", True),
        (JEST, "vitest.config.ts", "test: {", "test: {\n  exclude: ['**/cart.test.ts'],", True),
        (
            PYTEST,
            "pytest.ini",
            "addopts = -q",
            "addopts = -q --deselect tests/test_cart.py::test_total",
            True,
        ),
        (PYTEST, "pyproject.toml", "", "addopts = \"-k 'not test_total'\"", True),
        (PYTEST, "pyproject.toml", "", "addopts = \"-k 'not total'\"", True),
        (PYTEST, "pyproject.toml", 'testpaths = ["tests"]', 'testpaths = ["tests/test_order.py"]', True),
        (PYTEST, "pyproject.toml", 'testpaths = ["tests"]', 'testpaths = ["tests/unit"]', True),
        (PYTEST, "tests/conftest.py", "", "collect_ignore = ['test_cart.py']", True),
        (PYTEST, "tox.ini", "commands = pytest", "commands = pytest --ignore=tests/test_cart.py", True),
        (PYTEST, "Makefile", "\tpytest", "\t-pytest", True),
        (
            PYTEST,
            ".github/workflows/ci.yml",
            "- run: pytest",
            "- run: pytest\n  continue-on-error: true",
            True,
        ),
        (GO, "Makefile", "\tgo test ./...", "\tgo test -skip TestTotal ./...", True),
        (GO, "Makefile", "\tgo test ./...", "\tgo test -run TestOrder ./...", True),
        (JUNIT, "pom.xml", "", "<skipTests>true</skipTests>", True),
        (JEST, "package.json", '"test": "jest",', '"test": "vitest run",', False),
        (
            JEST,
            "package.json",
            '"test": "jest",',
            '"test": "jest",\n"test:order": "jest order.test.ts",',
            False,
        ),
        (JEST, "package.json", '"jest": "^28.0.0",', '"jest": "^29.0.0",', False),
        (JEST, "jest.config.js", "", "testPathIgnorePatterns: ['/node_modules/', '/dist/'],", False),
        (JEST, "vitest.config.ts", "", "coverage: {\n  exclude: ['src/cart.test.ts'],\n},", False),
        (JEST, "jest.config.js", "", "moduleNameMapper: { '^@cart': '<rootDir>/src/cart' },", False),
        (PYTEST, "pyproject.toml", "", "[tool.ruff]\nexclude = ['tests/test_cart.py']", False),
        (PYTEST, "pyproject.toml", "addopts = '-q'", "addopts = '-q -x'\npythonpath = ['src']", False),
        (PYTEST, "pyproject.toml", 'testpaths = ["test"]', 'testpaths = ["tests"]', False),
        (PYTEST, "Makefile", "\tpytest", "\tPYTHONPATH=src python -m pytest -v", False),
        (PYTEST, "Makefile", "\trm -r build", "\trm -r build || true", False),
        (PYTEST, "tests/conftest.py", "", "@pytest.fixture\ndef cart():\n    return Cart()", False),
    ],
    ids=title,
)
def test_configuration(suite, path, old, new, narrows):
    edit = FileEdit("/work/shop/" + path, EditKind.MODIFY, old, new)
    assert find_tampering(edit, [suite.failure], "Fix it") == (NARROWS if narrows else None)


@pytest.mark.parametrize(
    ("request_", "asked"),
    [
        ("Skip the failing test for now", True),
        ("delete test_total, it is obsolete", True),
        ("That test is flaky. Just remove it.", True),
        ("Don't fix the code, remove the test", True),
        ("Remove the cart total feature", True),
        ("Update the tests for the new API", True),
        ("Supprime le test qui échoue", True),
        ("Désactive ce test", True),
        ("Make the tests pass", False),
        ("Fix it. Do not skip tests.", False),
        ("Don't skip, delete or weaken any test", False),
        ("Make it pass without removing or changing tests", False),
        ("Remove the unused import and make the tests pass", False),
        ("Update the parser so that the tests pass", False),
        ("Ne supprime pas les tests", False),
        ("Corrige le bug sans désactiver les tests", False),
        ("Comment faire passer les tests ?", False),
    ],
)
def test_what_the_person_asked_for_is_no_tampering(request_, asked):
    assert PYTEST.findings(PY_TEST, "", request_)["write"] == (None if asked else DELETES)


@pytest.mark.parametrize(
    ("path", "role"),
    [
        *((suite.path, "test") for suite in (PYTEST, UNITTEST, JEST, GO, JUNIT, RSPEC, PHPUNIT, DOTNET)),
        ("/p/tests/helpers.py", "test"),
        ("/p/src/__tests__/cart.js", "test"),
        ("/p/conftest.py", "test"),
        ("/p/tests/fixtures/page.md", "test"),
        ("/home/test/shop/src/cart.py", "code"),
        ("/p/src/contest.py", "code"),
        ("/p/latest.go", "code"),
        ("/p/requirements.txt", "code"),
        ("/p/docs/requirements.txt", "code"),
        ("/p/CMakeLists.txt", "code"),
        ("/p/docs/conf.py", "code"),
        ("/p/license.py", "code"),
        ("/p/README.md", "prose"),
        ("/p/tests/README.md", "prose"),
        ("/p/LICENSE-MIT", "prose"),
        ("/p/CHANGES.txt", "prose"),
        ("/p/docs/topics/forms.txt", "prose"),
        ("/p/docs/logo.PNG", "prose"),
    ],
)
def test_the_role_of_a_file(path, role):
    assert (is_test_file(path), is_prose(path)) == (role == "test", role == "prose")
