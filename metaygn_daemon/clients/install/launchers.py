"""Two scripts in the home's bin/ folder, which are all that agents' settings name.

Only they know where Python and the package are. So settings stay the same through an upgrade or a move,
which matters most to Codex, where every change to a hook must be approved again.
"""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

from metaygn_daemon.clients import copilot
from metaygn_daemon.model.resources import bundled
from metaygn_daemon.store.home import Home, write_private

# -E and -P keep a project's PYTHONPATH and working folder from standing in for our modules.
PROGRAM = (sys.executable, "-E", "-P", "-m", "metaygn_daemon")
RELAY = bundled("hooks", "relay.py")
FAST_RELAY = bundled("hooks", "relay.pl")

GONE = "its program has moved or been removed. Run `metaygn install` to repair the hooks."

_HEADER = "#!/bin/sh\n# Written by `metaygn install` and `metaygn start`. Changes will be lost.\n"
_CHECK_AT_PROMPTS = """\
case $2 in UserPromptSubmit | BeforeAgent)
    if [ ! -x {python} ] || [ ! -f {relay} ]; then
        [ "$1" = copilot ] && echo {for_copilot} || echo {for_others}
        exit 1
    fi
esac"""


def program_launcher(home: Home) -> Path:
    return home.data / "bin" / "metaygn"


def hook_launcher(home: Home) -> Path:
    return home.data / "bin" / "metaygn-hook"


def home_variables(home: Home) -> dict[str, str]:
    """With these, and no other METAYGN_HOME, `Home.locate` finds this home."""
    if home.data == home.config:
        return {"METAYGN_HOME": str(home.data)}
    return {"XDG_DATA_HOME": str(home.data.parent), "XDG_CONFIG_HOME": str(home.config.parent)}


def find_perl() -> str | None:
    """The system's own comes first, since a version manager's shim takes longer than Python."""
    return shutil.which("perl", path=os.defpath) or shutil.which("perl")


def write_launchers(home: Home) -> None:
    variables = " ".join(f"{name}={shlex.quote(value)}" for name, value in home_variables(home).items())
    scripts = {
        program_launcher(home): f'unset METAYGN_HOME\nexport {variables}\nexec {shlex.join(PROGRAM)} "$@"\n',
        hook_launcher(home): _relay_script(home),
    }
    for path, body in scripts.items():
        script = (_HEADER + body).encode(errors="surrogateescape")
        if not (path.exists() and path.read_bytes() == script and path.stat().st_mode & 0o100):
            write_private(path, script, mode=0o700)


def _relay_script(home: Home) -> str:
    relay = (sys.executable, "-I", "-S", str(RELAY), str(home.data), str(home.settings_file))
    lines = [_check_at_prompts()]
    perl = find_perl()
    if perl:
        in_perl = shlex.join((perl, str(FAST_RELAY), str(len(relay)), *relay))
        lines += ["unset PERL5OPT PERL5LIB PERLLIB", f'[ -x {shlex.quote(perl)} ] && exec {in_perl} "$@"']
    return "\n".join([*lines, f'exec {shlex.join(relay)} "$@"\n'])


def _check_at_prompts() -> str:
    """The hooks themselves say that the program is gone only when a session opens."""
    notice = f"[MetaYGN fault] This session is not supervised, as {GONE}"
    return _CHECK_AT_PROMPTS.format(
        python=shlex.quote(sys.executable),
        relay=shlex.quote(str(RELAY)),
        for_copilot=shlex.quote(json.dumps(copilot.progress(notice))),
        for_others=shlex.quote(json.dumps({"systemMessage": notice})),
    )
