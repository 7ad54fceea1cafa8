from metaygn_daemon.clients import CLIENTS
from metaygn_daemon.clients.abilities import ABILITIES
from metaygn_daemon.clients.history import IMPORTERS
from metaygn_daemon.clients.install import INSTALLERS
from tests.clients import ability_table


def test_every_client_has_an_adapter_an_installer_and_an_importer():
    assert list(ABILITIES) == list(CLIENTS) == list(INSTALLERS)
    assert set(ABILITIES) < set(IMPORTERS)


def test_the_docs_show_the_declared_table():
    assert ability_table.MARK in ability_table.page()
    assert ability_table.PAGE.read_text() == ability_table.page()
