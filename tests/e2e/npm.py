"""The real clients, pinned, and installed once into the user's cache folder."""

import fcntl
import os
import re
import shutil
import subprocess
from pathlib import Path

from metaygn_daemon.clients.abilities import ABILITIES
from tests.support import unavailable

PACKAGES = {
    "claude": f"@anthropic-ai/claude-code@{ABILITIES['claude-code'].tested_version}",
    "codex": f"@openai/codex@{ABILITIES['codex'].tested_version}",
    "gemini": f"@google/gemini-cli@{ABILITIES['gemini'].tested_version}",
    "copilot": f"@github/copilot@{ABILITIES['copilot'].tested_version}",
    "opencode": f"opencode-ai@{ABILITIES['opencode'].tested_version}",
}
OLDEST_NODE = 20

# Read on import, before the fixtures move $HOME: npm needs the user's registry and certificates.
_FOR_NPM = re.compile(r"PATH|HOME|npm_config_.*|NODE_EXTRA_CA_CERTS|SSL_.*|.*_proxy", re.IGNORECASE)
_ENVIRONMENT = {name: value for name, value in os.environ.items() if _FOR_NPM.fullmatch(name)}
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "metaygn-tests"


def node():
    """The program itself, since a version manager's shim would not work in a scratch home."""
    if not (shutil.which("node") and shutil.which("npm")):
        unavailable("Node.js and npm are not installed")
    script = "process.versions.node.split('.')[0] + ' ' + process.execPath"
    major, path = subprocess.check_output(["node", "-p", script], env=_ENVIRONMENT, text=True).split(" ", 1)
    if int(major) < OLDEST_NODE:
        unavailable(f"the clients need Node.js {OLDEST_NODE} or later")
    return Path(path.rstrip("\n"))


def client(program):
    return installed(PACKAGES[program]) / ".bin" / program


def installed(package):
    """Its own node_modules."""
    folder = _CACHE / package.rpartition("/")[2]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            command = ["npm", "install", "--prefix", folder, "--no-package-lock", "--no-audit", package]
            done = subprocess.run(command, env=_ENVIRONMENT, capture_output=True, text=True, timeout=900)
            if done.returncode:
                unavailable(f"npm could not install {package}: {done.stderr[-500:]}")
            (folder / "complete").touch()
    return folder / "node_modules"
