import re
import shutil
import subprocess
import sys

import pytest

from metaygn_daemon import __version__
from metaygn_daemon.cli.main import cli
from metaygn_daemon.cli.on_path import path_advice
from tests.support import METAYGN, unavailable

BASH = shutil.which("bash")  # on import, since the tests' own PATH has next to nothing


def bash(script, user_home):
    command = [BASH or unavailable("bash is not installed"), "-ec", script]
    variables = {"HOME": str(user_home), "PATH": f"{user_home}/bin:/usr/bin:/bin"}
    return subprocess.check_output(command, env=variables, text=True)


def test_help_lists_every_command_once(run):
    assert sorted(re.findall(r"(?m)^  ([a-z][a-z-]*)  ", run("--help"))) == cli.list_commands(None)


def test_help_imports_no_library_but_click():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", METAYGN, "--help"], capture_output=True, text=True
    )

    imported = set(re.findall(r"(?m)\| +([a-z]\w*)", done.stderr.partition("| site\n")[2]))

    # `copy` looks for Jython's `org`.
    assert imported - sys.stdlib_module_names - {"org"} == {"click", "metaygn_daemon"}


def test_a_misspelt_command_gets_the_nearest(run):
    assert "Did you mean 'install'?" in run("instal", status=2)
    assert "Did you mean" not in run("zzz", status=2)


@pytest.mark.parametrize(
    ("typed", "offered"), [("inst", "install"), ("install cod", "codex"), ("service un", "uninstall")]
)
def test_bash_completes(tools, user_home, typed, offered):
    (tools / "metaygn").symlink_to(METAYGN)
    script = f"""
        eval "$(_METAYGN_COMPLETE=bash_source metaygn)"
        COMP_WORDS=(metaygn {typed}) COMP_CWORD={len(typed.split())}
        _metaygn_completion metaygn
        echo "${{COMPREPLY[@]}}"
    """

    assert bash(script, user_home) == f"{offered}\n"


def test_the_advice_puts_the_program_on_the_path(home, user_home, monkeypatch):
    commands = path_advice(home).partition("Run: ")[2]

    assert __version__ in bash(f"{commands}; metaygn --version", user_home)
    assert "ln " not in path_advice(home)
    monkeypatch.setenv("PATH", str(user_home / ".local/bin"))
    assert path_advice(home) is None
