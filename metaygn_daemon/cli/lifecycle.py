"""Starting and stopping this home's daemon."""

import contextlib
import os
import re
import select
import signal
import subprocess
import time
from collections.abc import Callable
from itertools import chain
from pathlib import Path

from metaygn_daemon import __version__
from metaygn_daemon.cli import api
from metaygn_daemon.cli.service import Service, managing_service
from metaygn_daemon.clients.install.launchers import PROGRAM, RELAY, home_variables
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.resources import bundled
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.store.home import Home, private_folder
from metaygn_daemon.store.locks import FileLock, is_locked
from metaygn_daemon.store.presence import Address, find_daemon, is_taken, note_taken_port
from metaygn_daemon.store.settings_file import load_settings

PACKAGE = Path(__file__).parent.parent
START_SECONDS = 60
STOP_SECONDS = 15
ANSWER_SECONDS = 2
POLL_SECONDS = 0.02

# A daemon outlives the agent whose hook started it, and has no use for that agent's credentials.
_NEEDED_VARIABLES = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|(DY)?LD_LIBRARY_PATH|PYTHONUSERBASE|XDG_\w+|METAYGN_\w+"
    r"|CLAUDE_CONFIG_DIR|CODEX_HOME|COPILOT_HOME|GEMINI_CLI_HOME|HF_\w+|SSL_CERT_\w+|\w+_CA_BUNDLE"
    r"|(?i:(https?|all|no)_proxy)"
)


def ensure_running(home: Home, *, reload: bool = False) -> Address:
    """Replaces a daemon from before an upgrade or, with `reload`, one that is outdated or saves nothing."""

    def current() -> Address | None:
        address = find_daemon(home)
        if address is None or runs_old_code(home, address):
            return None
        if reload and (is_outdated(home, address) or _lacks_storage(home)):
            return None
        return address

    if address := current():
        return address
    settings = load_settings(home)  # first, so that a mistake in them does not cost a working daemon
    with _turn_to_start(home):
        _wait_for(lambda: not _is_coming_or_going(home), STOP_SECONDS)
        if address := current():
            return address
        stop(home)
        service = managing_service(home)
        address = _start_service(home, service, settings) if service else _spawn(home, settings)
    with contextlib.suppress(FileNotFoundError):
        os.truncate(home.data / "start-failure", 0)  # the relay's note not to try again yet
    return address


def stop(home: Home) -> Address | None:
    """The daemon that was ended, if there was one."""
    address = find_daemon(home)
    if service := managing_service(home):
        service.stop()  # or it would start the daemon again
    if address is None or find_daemon(home) != address:
        return address
    if not _is_here(address) and find_daemon(home) == address:
        raise MetaygnError(f"the daemon for {home.data} runs in another container or host. Stop it there.")
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError):
            os.kill(address.pid, number)
        if _wait_for(lambda: find_daemon(home) != address and not _is_coming_or_going(home), STOP_SECONDS):
            return address
    raise MetaygnError(f"the daemon (process {address.pid}) will not end. Look for a stuck disk.")


def runs_old_code(home: Home, address: Address) -> bool:
    """An upgrade from git may keep the version number, but it writes every file anew."""
    return address.version != __version__ or _changed_since_start(home, RELAY)


def is_outdated(home: Home, address: Address) -> bool:
    """Slower than `runs_old_code`, but it also sees a pull in a checkout, which writes only some files."""
    sources = chain(PACKAGE.rglob("*.py"), bundled("config").rglob("*.toml"))
    is_edited = any(_changed_since_start(home, source) for source in sources)
    return is_edited or runs_old_code(home, address) or runs_old_settings(home)


def runs_old_settings(home: Home) -> bool:
    return _changed_since_start(home, home.settings_file)


def _lacks_storage(home: Home) -> bool:
    """It was started on a full disk, or its database has been deleted."""
    try:
        return not api.call(home, "GET", "/api/status", timeout=ANSWER_SECONDS)["has_storage"]
    except (OSError, MetaygnError):  # it may just be busy
        return False


def _changed_since_start(home: Home, path: Path) -> bool:
    """The address is written well after the daemon has read its files, so the same tick is later too."""
    try:
        return home.address_file.lstat().st_ctime <= path.stat().st_ctime <= time.time()
    except OSError:
        return False


def _is_here(address: Address) -> bool:
    """A container may share this home, and there the same number is another process."""
    try:
        return b"serve" in Path(f"/proc/{address.pid}/cmdline").read_bytes().split(b"\0")
    except OSError:
        return not Path("/proc/self").exists()


def _is_coming_or_going(home: Home) -> bool:
    """A daemon holds the lock a little longer than it has an address, at both ends."""
    return is_locked(home.lock_file) and not os.path.lexists(home.address_file)


def _turn_to_start(home: Home) -> FileLock:
    return FileLock(private_folder(home.data) / "start.lock")


def _start_service(home: Home, service: Service, settings: Settings) -> Address:
    if is_taken(settings.daemon.port):  # under systemd, the daemon would never get to see that
        note_taken_port(home)
    service.start(settings.daemon.port)
    _wait_for(lambda: find_daemon(home), START_SECONDS)
    if address := find_daemon(home):
        return address
    raise MetaygnError(f"the service did not bring the daemon up. {service.where_to_look}")


def _spawn(home: Home, settings: Settings) -> Address:
    """The shell exits at once, so the daemon is nobody's child. It holds a pipe that closes if it dies."""
    output = home.data / "start.log"  # not in logs/, which a full disk may have no room to make
    output.touch(mode=0o600)
    os.truncate(output, 0)
    died, alive = os.pipe()
    with open(died, "rb") as death:
        with open(alive, "wb"), output.open("ab") as log:
            subprocess.run(
                ["/bin/sh", "-c", '"$@" &', "sh", *PROGRAM, "serve"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env=_environment(home, settings),
                pass_fds=[alive],
                start_new_session=True,
                check=True,
            )
        _wait_for(lambda: find_daemon(home) or select.select([death], [], [], 0)[0], START_SECONDS)
    if address := find_daemon(home):
        return address
    last_line = output.read_text(errors="replace").strip().rpartition("\n")[2]
    if last_line.startswith("metaygn: "):
        raise MetaygnError(last_line.removeprefix("metaygn: "))
    raise MetaygnError(f"the daemon did not come up. See {output}, or run `metaygn serve` to watch it.")


def _environment(home: Home, settings: Settings) -> dict[str, str]:
    key = settings.teacher.api_key_variable if settings.teacher.enabled else None
    kept = {
        name: value
        for name, value in os.environ.items()
        if name == key or (_NEEDED_VARIABLES.fullmatch(name) and name != "METAYGN_HOME")
    }
    return kept | home_variables(home)


def _wait_for(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL_SECONDS)
    return True
