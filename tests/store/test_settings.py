import tomllib

import msgspec
import pytest

from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.resources import bundled
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.store.home import write_private
from metaygn_daemon.store.project_settings import load_project_settings
from metaygn_daemon.store.settings_file import load_settings, load_toml
from tests.support import metaygn


def test_the_commented_defaults_are_the_real_ones_and_complete():
    path = bundled("config", "defaults.toml")
    assert load_toml(path, Settings) == Settings()
    keys = {table: set(values) for table, values in msgspec.to_builtins(Settings()).items()}
    assert {table: set(values) for table, values in tomllib.loads(path.read_text()).items()} == keys


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[daemon]\nprot = 1", "unknown key `daemon.prot`. Did you mean `daemon.port`?"),
        ("[budgets]", "unknown key `budgets`. Did you mean `budget`?"),
        ("port = 1", "Did you mean `daemon.port`?"),
        ("[daemon]\nport = 70000", "`daemon.port`: expected `int` <= 65535."),
        ("[daemon]\nport = '80'", "`daemon.port`: expected `int`, got `str`."),
        ("[fatigue]\nenabled = 'no'", "`fatigue.enabled` must be true or false"),
        ("[teacher]\napi = 'open-ai'", '`teacher.api` cannot be "open-ai". Did you mean `openai`?'),
        ("[teacher]\nenabled = true", "`teacher`: set `base_url` and `model`"),
        ("[daemon\n", "line 1"),
    ],
)
def test_a_mistake_is_named_with_its_file(home, text, message):
    write_private(home.settings_file, text.encode())
    with pytest.raises(BadInputError) as raised:
        load_settings(home)
    assert str(raised.value).startswith(str(home.settings_file))
    assert message in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_settings_read_the_same_however_an_editor_saved_them(home, encoding):
    write_private(home.settings_file, '\r\n[trajectories]\r\n\r\nfolder = "données"\r\n'.encode(encoding))
    assert load_settings(home).trajectories.folder == "données"


def test_settings_and_rules_that_do_not_decode_are_refused_by_name_and_line(home, tmp_path):
    content = '[guard]\ndeny = ["rm données/*"]\n'.encode() + b"# it\x92s precious\n"
    write_private(home.settings_file, content)
    (tmp_path / ".metaygn.toml").write_bytes(content)
    with pytest.raises(BadInputError, match=r"config\.toml, line 3: this is not UTF-8"):
        load_settings(home)
    with pytest.raises(BadInputError, match=r"\.metaygn\.toml, line 3: this is not UTF-8"):
        load_project_settings(tmp_path)


def test_the_command_reports_a_mistake_in_one_line(home):
    assert metaygn("config").stdout == f"{home.settings_file}\n"
    write_private(home.settings_file, b"[coach]\nstop_gates = false\n")
    done = metaygn("config")
    assert (done.returncode, done.stderr.count("\n"), "`coach.stop_gate`" in done.stderr) == (1, 1, True)
