"""Every test runs in a scratch home and a clean environment, so none can touch a real agent's settings."""

import os
import re

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from metaygn_daemon.cli.main import cli
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.privacy import known
from metaygn_daemon.store import credentials
from metaygn_daemon.store.home import Home
from tests.support import Daemon

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

HARMLESS_VARIABLES = re.compile(r"PATH|CI|PYTEST_.*|HF_.*|SSL_.*|.*_CA_.*|.*_proxy", re.IGNORECASE)


@pytest.fixture(scope="session", autouse=True)
def clean_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", os.environ.get("HF_HOME", os.path.expanduser("~/.cache/huggingface")))
        for name in [name for name in os.environ if not HARMLESS_VARIABLES.fullmatch(name)]:
            patch.delenv(name)
        move_home(patch, tmp_path_factory.mktemp("shared-home"))
        yield


@pytest.fixture(autouse=True)
def user_home(clean_environment, tmp_path_factory, monkeypatch):
    """The scratch $HOME of this test."""
    folder = tmp_path_factory.mktemp("home")
    move_home(monkeypatch, folder)
    return folder


@pytest.fixture(autouse=True)
def no_known_secrets():
    """What one test's credential files held must not be hidden in the next."""
    credentials.files_of.cache_clear()
    known.clear()


def move_home(patch, folder):
    patch.setenv("HOME", str(folder))
    patch.setenv("CLAUDE_CONFIG_DIR", str(folder / ".claude"))
    patch.setenv("METAYGN_HOME", str(folder / "metaygn"))


@pytest.fixture
def home(user_home):
    """The scratch $METAYGN_HOME of this test."""
    return Home.locate()


@pytest.fixture
def daemon(home):
    with Daemon(home) as running:
        yield running


@pytest.fixture
def run():
    """Run a command in this process, which is much the quicker, and return all that it printed."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(cli, arguments, catch_exceptions=True)
        if result.exception and not isinstance(result.exception, MetaygnError | SystemExit):
            raise result.exception
        printed = result.output + (
            str(result.exception) if isinstance(result.exception, MetaygnError) else ""
        )
        assert result.exit_code == status, printed
        return printed

    return run
