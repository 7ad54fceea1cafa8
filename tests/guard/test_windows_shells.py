"""PowerShell and cmd meet the rules that POSIX commands meet: on Windows, and from WSL."""

import base64
import shlex

import pytest

from metaygn_daemon.model.events import Place
from tests.guard.calls import cases, rule_for

CASES = cases("windows_shells.txt")
WINDOWS = Place("/d/shop", "/d/shop", "/c/Users/sam")
WSL = Place("/mnt/d/shop", "/mnt/d/shop", "/home/dev")


def as_tool(line):
    return f"cmd //c {shlex.quote(line[1:])}" if line[0] == ">" else {"tool": "PowerShell", "command": line}


def from_wsl(line):
    if line[0] == ">":
        return f"/mnt/c/Windows/System32/cmd.exe /d /C {shlex.quote(line[1:])}"
    return f"powershell.exe -NoProfile -ExecutionPolicy Bypass -c {shlex.quote(line)}"


@pytest.mark.parametrize(("call", "place"), [(as_tool, WINDOWS), (from_wsl, WSL)])
@pytest.mark.parametrize("rule", CASES)
def test_each_line_meets_its_rule(rule, call, place):
    found = {line: rule_for(call(line), place=place) or "none" for line in CASES[rule]}
    assert {line: other for line, other in found.items() if other != rule} == {}


def test_every_way_of_giving_powershell_its_code():
    code = r"Remove-Item C:\Users\sam -Recurse"
    calls = [
        f"pwsh -enc {base64.b64encode(code.encode('utf-16-le')).decode()}",
        f"powershell.exe -ep Bypass '{code}'",
        f"echo '{code}' | pwsh -Command -",
        f"echo '{code}' > clean.ps1 && powershell.exe -File clean.ps1",
        r"echo 'rd /s /q C:\Users\sam' > clean.bat; cmd.exe /c clean.bat",
        code,
        {"tool": "mcp__windows__run_powershell", "command": code},
    ]
    assert [call for call in calls if rule_for(call) != "fs.delete-system"] == []
