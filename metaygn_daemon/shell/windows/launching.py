"""How PowerShell and cmd are given their code, and the variables that they start with."""

import base64
import shlex
from subprocess import list2cmdline

from metaygn_daemon.model.windows_paths import PROFILE
from metaygn_daemon.shell.scope import ShellState

_POWERSHELL_VALUED = (
    "executionpolicy windowstyle workingdirectory inputformat outputformat configurationname settingsfile "
    "version"
)


def powershell_code(arguments: list[str]) -> str | None:
    """None if it comes from standard input. An option may be any beginning of its name."""
    for position, word in enumerate(arguments):
        name, rest = word.lstrip("-/").lower(), arguments[position + 1 :]
        if not word.startswith(("-", "/")) or "/" in name:
            if position == 0 or not _takes_value(arguments[position - 1]):
                return " ".join([word, *rest])
        elif not name:
            break
        elif "command".startswith(name):
            return None if rest == ["-"] else " ".join(rest)
        elif "file".startswith(name):
            return f"& {shlex.join(rest)}"
        elif name == "ec" or "encodedcommand".startswith(name):
            return _decoded("".join(rest[:1]))
    return None


def _takes_value(option: str) -> bool:
    name = option.lstrip("-/").lower()
    return name in ("ep", "wd") or any(each.startswith(name) for each in _POWERSHELL_VALUED.split())


def _decoded(text: str) -> str:
    try:
        return base64.b64decode(text).decode("utf-16-le")
    except ValueError:
        return ""


def cmd_code(arguments: list[str]) -> str | None:
    """Windows joins the words again, quoting those that hold a space."""
    for position, word in enumerate(arguments):
        if word.lower() in ("/c", "//c", "/k", "//k"):
            rest = arguments[position + 1 :]
            return rest[0] if len(rest) == 1 else list2cmdline(rest)
    return None


def windows_variables(program: str, scope: ShellState) -> dict[str, str]:
    """From WSL, the Windows profile is not the home folder, and only the working folder can tell its name."""
    drive, profile = f"{scope.drives}/c", scope.home
    visited = PROFILE.match((scope.cwd or "").removeprefix(scope.drives))
    if visited:
        profile = scope.drives + visited[0]
    elif scope.drives and program != "pwsh":  # which also runs on Linux and macOS
        profile = f"{drive}/Users/$USERNAME"
    return {
        **dict.fromkeys(("HOME", "USERPROFILE", "HOMEPATH"), profile),
        **dict.fromkeys(("TEMP", "TMP"), f"{profile}/AppData/Local/Temp"),
        **dict.fromkeys(("SYSTEMROOT", "WINDIR"), f"{drive}/Windows"),
        "HOMEDRIVE": "",
        "SYSTEMDRIVE": drive,
        "PROGRAMFILES": f"{drive}/Program Files",
        "APPDATA": f"{profile}/AppData/Roaming",
        "LOCALAPPDATA": f"{profile}/AppData/Local",
        "ONEDRIVE": f"{profile}/OneDrive",
    }
