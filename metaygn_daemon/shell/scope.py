"""What a shell knows at one point of a command line, and what flows between its commands."""

import re
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from metaygn_daemon.shell.paths import UNKNOWN_FOLDER, is_within, name_of, resolve
from metaygn_daemon.shell.script import Command

WORD_BREAK = "\0"  # between the items of an array; no real word can hold it

_DRIVE = re.compile(r"([A-Za-z]):(?:[/\\]|$)")


class Stream(Struct, frozen=True):
    """What a command prints, or what a file that was just written holds."""

    text: str | None = None
    exact: bool = True  # otherwise the text only stands for the output, as a glob does for a listing
    origins: tuple[str, ...] = ()  # the programs that it came through
    file: str | None = None  # the file that it comes from, if the command line did not write that

    @property
    def literal(self) -> str | None:
        return self.text if self.exact else None


NOTHING = Stream()


def joined(outputs: list[Stream]) -> Stream:
    """One after another."""
    if not outputs:
        return Stream(None, False)
    texts = [output.text for output in outputs if output.text is not None]
    whole = bool(texts) and len(texts) == len(outputs)
    exact = whole and all(output.exact for output in outputs)
    origins = tuple(dict.fromkeys(origin for output in outputs for origin in output.origins))
    return Stream(("" if exact else "\n").join(texts) if whole else None, exact, origins[:16])


class Wiring(Struct, frozen=True):
    """How a command is connected to those around it."""

    stdin: Stream = Stream()
    piped_to: tuple[list[Command], ...] = ()  # each list is filled in once its pipeline has been read
    output_file: str | None = None
    errors_to: str | None = None
    then: str = ";"
    decides_status: bool = True
    assignments: tuple[str, ...] = ()
    captured: bool = False
    secrets: tuple[str, ...] = ()

    @property
    def keeps_output(self) -> bool:
        """What is printed goes to a pipe, a file or a substitution, and so may matter later."""
        return self.captured or bool(self.piped_to) or self.output_file is not None


class ShellState(Struct):
    cwd: str | None
    home: str
    variables: dict[str, str] = {}
    exported: tuple[str, ...] = ()
    pushed: tuple[str | None, ...] = ()  # the folders that popd returns to
    remote: bool = False
    # In a throwaway container, (inside, outside) for the only folders that outlive it.
    mounts: tuple[tuple[str, str], ...] | None = None
    drives: str = ""  # where Windows's drives are mounted: /mnt, unless the session itself is on one
    scripts: tuple[str, ...] = ()  # the files whose code is running, the outermost first
    errexit: bool = False
    pipefail: bool = False

    def fork(self) -> Self:
        return replace(self, variables=self.variables.copy())

    def resolve(self, path: str) -> str:
        if path[1:2] == ":" and (drive := _DRIVE.match(path)):
            path = f"{self.drives}/{drive[1].lower()}/{path[drive.end() :]}".replace("\\", "/")
        return resolve(path, self.cwd, self.home)

    def enter(self, folder: str) -> None:
        self.variables["OLDPWD"] = self.cwd or UNKNOWN_FOLDER
        path = self.resolve(folder)
        self.cwd = path if path.startswith("/") else None

    def outside(self, path: str) -> str | None:
        """Where a path in a throwaway container really is."""
        for inside, outside in self.mounts or ():
            if is_within(path, inside):
                return outside + path[len(inside) :]
        return None

    def lookup(self, name: str) -> str | None:
        if name in self.variables:
            return self.variables[name]
        match name:
            case "HOME" | "USERPROFILE":
                return self.home
            case "PWD":
                return self.cwd
            case "USER" | "LOGNAME":
                return name_of(self.home)
            case "TMPDIR" | "TMP" | "TEMP" | "RUNNER_TEMP":
                return "/tmp"
            case "LOCALAPPDATA":
                return f"{self.home}/AppData/Local"
            case "XDG_CONFIG_HOME":
                return f"{self.home}/.config"
            case "XDG_CACHE_HOME":
                return f"{self.home}/.cache"
            case "XDG_DATA_HOME":
                return f"{self.home}/.local/share"
        return None

    def arguments(self) -> list[str]:
        return [word for word in self.variables.get("@", "").split(WORD_BREAK) if word]

    def set_arguments(self, arguments: list[str]) -> None:
        for number in "123456789":
            self.variables.pop(number, None)
        self.variables["@"] = self.variables["*"] = WORD_BREAK.join(arguments)
        self.variables.update({str(number): value for number, value in enumerate(arguments[:9], 1)})
