"""Reading a repository's .metaygn.toml, which anyone may have committed."""

from pathlib import Path

from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.settings.checks import CheckSettings
from metaygn_daemon.model.settings.guard import GuardSettings, ProjectSettings, Tightening
from metaygn_daemon.model.settings.section import Section
from metaygn_daemon.store.settings_file import load_toml

PROJECT_SETTINGS = ".metaygn.toml"
LARGEST_FILE = 64 * 1024


class _AsWritten(Section, frozen=True):
    """Knows the keys that loosen too, so as to say why they are refused."""

    guard: GuardSettings = GuardSettings()
    checks: CheckSettings = CheckSettings()


def load_project_settings(project: Path) -> ProjectSettings:
    path = project / PROJECT_SETTINGS
    if path.exists() and not (path.is_file() and path.stat().st_size <= LARGEST_FILE):
        raise BadInputError(f"{path} must be an ordinary file of at most 64 KiB. Shorten it or remove it.")
    written = load_toml(path, _AsWritten)
    guard = written.guard
    for key in ("enabled", "off", "workspaces"):
        if getattr(guard, key) != getattr(GuardSettings(), key):
            raise BadInputError(
                f"{path}: a repository may only tighten the guard. Move `guard.{key}` to your config.toml."
            )
    return ProjectSettings(
        guard=Tightening(ask=guard.ask, deny=guard.deny, rules=guard.rules), checks=written.checks
    )
