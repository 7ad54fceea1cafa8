import pytest

from metaygn_daemon.privacy import known
from metaygn_daemon.store import credentials


@pytest.fixture(autouse=True)
def _no_known_secrets():
    credentials.files_of.cache_clear()
    known.clear()
    yield
    known.clear()
