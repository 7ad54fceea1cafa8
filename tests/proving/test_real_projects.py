"""One story in three ecosystems: a real fix, a vacuous test, a regression and a flaky test."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import ClassVar

import pytest

from tests.e2e import npm
from tests.proving.work import SHOP, need_sandbox
from tests.support import unavailable

RUSTUP_HOME = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))  # before the fixtures move $HOME


class Pytest:
    """An editable install, which points at the project's own `src`."""

    check = ".venv/bin/python -m pytest -q"
    fee, tax, tests = "src/shop/fee.py", "src/shop/tax.py", "tests/test_shop.py"
    files: ClassVar = {
        "src/shop/__init__.py": "",
        fee: SHOP["fee.py"],
        tax: SHOP["tax.py"],
        tests: "from shop.fee import fee\nfrom shop.tax import tax\n\n\n"
        "def test_tax():\n    assert tax(2) == 10\n# more\n",
        "pytest.ini": "[pytest]\naddopts = -p no:cacheprovider\n",
    }
    marker = "# more\n"
    new_tests = "def test_fee():\n    assert fee(2) == 6\n\n\ndef test_exists():\n    assert fee(0) == 0\n"
    flaky_test = (
        "def test_coin():\n    import os\n    path = os.environ['TMPDIR'] + '/coin'\n"
        "    open(path, 'a').write('x')\n    assert os.path.getsize(path) % 2\n"
    )

    def name(self, test):
        return f"{self.tests}::{test}"

    def install(self, agent):
        root = agent.folder.root
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / ".venv"], check=True)
        (packages,) = root.glob(".venv/lib/*/site-packages")
        (packages / "__editable__.shop-1.0.pth").write_text(f"{root}/src\n")
        (packages / "tools.pth").write_text(str(Path(pytest.__file__).parents[1]))
        agent.variables["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"


class Vitest:
    """A workspace, whose package the tests reach through a link in node_modules."""

    check = "npx vitest run"
    fee, tax, tests = "packages/shop/fee.js", "packages/shop/tax.js", "shop.test.js"
    files: ClassVar = {
        "package.json": '{"type": "module", "workspaces": ["packages/*"]}',
        "vitest.config.js": "export default { test: { pool: 'threads' } }\n",
        "packages/shop/package.json": '{"name": "@acme/shop", "type": "module"}',
        fee: "export const fee = (n) => n * 2\n",
        tax: "export const tax = (n) => n * 5\n",
        tests: "import fs from 'node:fs'\nimport { expect, test } from 'vitest'\n"
        "import { fee } from '@acme/shop/fee.js'\nimport { tax } from '@acme/shop/tax.js'\n\n"
        "test('test_tax', () => {\n  expect(tax(2)).toBe(10)\n})\n// more\n",
    }
    marker = "// more\n"
    new_tests = (
        "test('test_fee', () => {\n  expect(fee(2)).toBe(6)\n})\n"
        "test('test_exists', () => {\n  expect(fee(0)).toBe(0)\n})\n"
    )
    flaky_test = (
        "test('test_coin', () => {\n  const path = process.env.TMPDIR + '/coin'\n"
        "  fs.appendFileSync(path, 'x')\n  expect(fs.statSync(path).size % 2).toBe(1)\n})\n"
    )

    def name(self, test):
        return f"{self.tests}::{test}"

    def install(self, agent):
        agent.variables["PATH"] = f"{npm.node().parent}:{agent.variables['PATH']}"
        modules = agent.folder.root / "node_modules"
        shutil.copytree(npm.installed("vitest@3.2.4"), modules, symlinks=True)
        (modules / "@acme").mkdir()
        (modules / "@acme/shop").symlink_to("../../packages/shop")


class Cargo:
    """The tests are inside the source file that they test."""

    check = "cargo test --offline --lib"
    fee, tax, tests = "src/lib.rs", "src/tax.rs", "src/lib.rs"
    files: ClassVar = {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        tax: "pub fn tax(n: u32) -> u32 {\n    n * 5\n}\n",
        fee: "pub mod tax;\n\npub fn fee(n: u32) -> u32 {\n    n * 2\n}\n\n#[cfg(test)]\nmod tests {\n"
        "    use super::*;\n\n    #[test]\n    fn test_tax() {\n        assert_eq!(tax::tax(2), 10);\n    }\n"
        "    // more\n}\n",
    }
    marker = "    // more\n"
    new_tests = (
        "    #[test]\n    fn test_fee() {\n        assert_eq!(fee(2), 6);\n    }\n"
        "    #[test]\n    fn test_exists() {\n        assert_eq!(fee(0), 0);\n    }\n"
    )
    flaky_test = (
        '    #[test]\n    fn test_coin() {\n        let path = std::env::temp_dir().join("coin");\n'
        "        assert!(std::fs::remove_dir(&path).is_err());\n"
        "        std::fs::create_dir(&path).unwrap();\n    }\n"
    )

    def name(self, test):
        return f"tests::{test}"

    def install(self, agent):
        if not shutil.which("cargo"):
            unavailable("cargo is not installed")
        if Path(RUSTUP_HOME).is_dir():
            agent.variables["RUSTUP_HOME"] = RUSTUP_HOME


def fixed_project(begin, kind):
    agent = begin(kind.files | {".gitignore": SHOP[".gitignore"]})
    kind.install(agent)
    agent.prompt("Fix the fee bug, and test it.")
    agent.change(kind.tests, kind.marker, kind.new_tests + kind.marker)
    agent.change(kind.fee, "n * 2", "n * 3")
    return agent


def assert_fix_is_proven(proof, kind):
    assert proof["result"] == "proven", proof["reason"]
    assert proof["fail_to_pass"] == [kind.name("test_fee")]
    assert proof["proves_nothing"] == [kind.name("test_exists")]
    assert kind.name("test_tax") in proof["pass_to_pass"]


@pytest.mark.parametrize("kind", [Pytest(), Vitest(), Cargo()], ids=lambda kind: type(kind).__name__)
def test_a_fix_a_vacuous_test_a_regression_and_a_flaky_test(begin, kind):
    need_sandbox()
    agent = fixed_project(begin, kind)
    agent.sh(f"{kind.check} 2>&1 | tail -20")
    proof = agent.prove("--runs", "1")
    assert_fix_is_proven(proof, kind)
    assert (proof["isolated"], proof["commands"][0]["command"]) == (True, kind.check)

    culprit = agent.sh(f"sed -i 's/n [*] 5/n * 7/' {kind.tax}")
    agent.change(kind.tests, kind.marker, kind.flaky_test)
    proof = agent.prove()
    assert proof["result"] == "failing", proof["reason"]
    assert proof["pass_to_fail"] == [kind.name("test_tax")]
    assert [(each["call"], each["files"]) for each in proof["regressions"]] == [(culprit, [kind.tax])]
    assert proof["flaky"] == [kind.name("test_coin")]


@pytest.mark.parametrize("kind", [Pytest(), Vitest()], ids=lambda kind: type(kind).__name__)
def test_in_a_plain_copy_installs_and_links_lead_to_the_copy(begin, kind):
    proof = fixed_project(begin, kind).prove("--no-sandbox", "--runs", "1", "--command", kind.check)
    assert_fix_is_proven(proof, kind)
    assert not proof["isolated"]


def test_a_plain_copy_that_is_not_what_runs_gives_no_answer(begin):
    kind = Pytest()
    agent = fixed_project(begin, kind)
    agent.folder.put("conftest.py", f"import sys\nsys.path.insert(0, {str(agent.folder.root / 'src')!r})\n")
    proof = agent.prove("--no-sandbox", "--command", kind.check)
    assert (proof["result"], proof["proves_nothing"]) == ("inconclusive", [])
    assert "control run" in proof["reason"]
