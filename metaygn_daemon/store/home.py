"""Where MetaYGN keeps its files."""

import os
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs


@dataclass(frozen=True)
class Home:
    data: Path
    config: Path

    @classmethod
    def at(cls, folder: Path) -> Self:
        return cls(folder, folder)

    @classmethod
    def locate(cls) -> Self:
        if folder := os.environ.get("METAYGN_HOME"):
            return cls.at(Path(folder).expanduser().absolute())
        return cls(platformdirs.user_data_path("metaygn"), platformdirs.user_config_path("metaygn"))

    @property
    def settings_file(self) -> Path:
        return self.config / "config.toml"

    @property
    def database(self) -> Path:
        return self.data / "metaygn.db"

    @property
    def memory_database(self) -> Path:
        return self.data / "memory.db"

    @property
    def snapshots(self) -> Path:
        """Holds copies of projects' files, unredacted."""
        return self.data / "snapshots"

    @property
    def copies(self) -> Path:
        """Where a proof runs its checks. It is empty at other times."""
        return self.data / "copies"

    @property
    def approvals(self) -> Path:
        """The commands that the daemon may run, by project."""
        return self.data / "approvals"

    @property
    def log_file(self) -> Path:
        return self.data / "logs" / "daemon.log"

    @property
    def lock_file(self) -> Path:
        """Held with flock for as long as a daemon runs."""
        return self.data / "daemon.lock"

    @property
    def address_file(self) -> Path:
        """One line, "PID PORT VERSION", written once the daemon listens. On a full disk, a link to that."""
        return self.data / "daemon.address"

    @property
    def socket_file(self) -> Path:
        """Where the relay reaches the daemon."""
        return self.data / "daemon.sock"

    @property
    def hook_token_file(self) -> Path:
        return self.data / "hook-token"

    @property
    def exposure_marker(self) -> Path:
        """Present from when another program is seen on the daemon's port until the hook token is replaced."""
        return self.data / "hook-token.exposed"

    def guarded_paths(self) -> tuple[str, ...]:
        """Folders of settings that the guard cannot know by name: ours, and a client's that was moved."""
        moved = filter(None, map(os.environ.get, ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME")))
        return tuple(dict.fromkeys((str(self.data), str(self.config), *moved)))

    def token(self) -> str:
        """Opens every route."""
        return _secret(self.data / "token")

    def hook_token(self) -> str:
        """Opens /hooks/ only, because agents can read the settings that hold it."""
        return _secret(self.hook_token_file)

    def renew_hook_token(self) -> None:
        write_private(self.hook_token_file, _new_secret())


def _secret(path: Path) -> str:
    if not path.exists():
        write_private(path, _new_secret(), replace=False)
    elif not path.read_bytes().strip():
        write_private(path, _new_secret())
    return path.read_text().strip()


def _new_secret() -> bytes:
    return secrets.token_urlsafe(32).encode() + b"\n"


def private_folder(path: Path) -> Path:
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def write_private(path: Path, content: bytes, *, replace: bool = True, mode: int = 0o600) -> None:
    """Write a whole file or nothing. Without `replace`, the first of several racing writers wins."""
    descriptor, draft = tempfile.mkstemp(dir=private_folder(path.parent), prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        (os.replace if replace else os.link)(draft, path)
    except FileExistsError:
        pass
    finally:
        Path(draft).unlink(missing_ok=True)
