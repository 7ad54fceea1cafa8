"""Reading credential files, and finding their values in other text."""

import base64
import json
import os
from urllib.parse import quote_plus

import pytest

from metaygn_daemon.privacy import known
from metaygn_daemon.privacy.credential_values import secrets_in_file, secrets_in_output
from metaygn_daemon.privacy.redact import REDACTED, excerpt, redact
from metaygn_daemon.privacy.rule import fake
from metaygn_daemon.store import credentials
from tests.privacy.ordinary_places import SETTINGS

PHRASE = "marmaladeturquoise"
TOKEN = fake(30)
ORDINARY = "".join(f"{name}={value}\n" for name, value in SETTINGS.items())


@pytest.mark.parametrize(
    "text",
    [
        "COLOUR=§",
        "export COLOUR='§' # for the partner",
        'COLOUR = "§"',
        "COLOUR=§ # for the partner",
        "# COLOUR=§",
        "$env:COLOUR = '§'",
        "[default]\ncolour = §",
        "users:\n- user:\n    colour: §",
        '{"auths":{"r.example":{"colour":"§","port":443}}}',
        '{\n  "db": {"colour": "§"}\n}',
        'colours = [\n  "red",\n  "§"\n]',
        "DATABASE_URL=postgres://app:§@db:5432/shop_development",
        "DSN=app:§@tcp(db:3306)/shop",
        "https://ann:§@git.example",
        "machine git.example login ann password §",
        "db:5432:shop:app:§",
        "§\n",
    ],
)
def test_each_format_gives_its_secret_and_no_more(text):
    assert secrets_in_file(text.replace("§", PHRASE)) == [PHRASE]


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        (f"{TOKEN}==", f"{TOKEN}=="),
        ("DB_PASSWORD_ROOT=walrus", "walrus"),
        ("DB_PASSWORD='$unflower7'", "$unflower7"),
        ("DB_PASSWORD=ab#cd9!x", "ab#cd9!x"),
        ('DB_PASSWORD="say \\"when\\" 42"', 'say "when" 42'),
        ("DB_PASSWORD=crème-brûlée", "crème-brûlée"),
        ("URL=amqp://app:p%40ss%2Fw0rd@mq", "p@ss/w0rd"),
        (f"API_KEYS={TOKEN},{TOKEN[::-1]}", TOKEN[::-1]),
        (f"DB=Server=db;Password={PHRASE};Encrypt=true", PHRASE),
        (f'KEY="first line\n{TOKEN}\nlast line"', TOKEN),
    ],
)
def test_a_value_is_read_as_its_program_would(line, secret):
    assert secret in secrets_in_file(line)


@pytest.mark.parametrize(
    "text",
    [
        ORDINARY,
        "JWT_SECRET=change-me-in-production\nAPI_KEY=your-api-key\nDB_PASSWORD=${OTHER}\nTOKEN=",
        "AUTH_REALM=shopfront\nAUTH_FLOW=authorization_code\nJWT_LEEWAY=moderate\nPRIVATE_KEY=keys/dev.pem",
        "OPENAI_API_KEY=",
        "FLASK_CONFIG=DevelopmentConfig\nEMBEDDINGS=text-embedding-3-small\nRUST_LOG=info,sqlx=warn",
        "DB_USER=shopfront\nDB_PASSWORD=shopfront",
        "use flake\nlayout python3\nPATH_add node_modules/.bin\ndotenv_if_exists",
        f"NEXT_PUBLIC_MAPS_KEY={TOKEN}\nLLM=large-3-5-latest\nGREETING='Good morning to you'",
        "# The password is rotated monthly\nADMIN=ann@example.org\nCACHE=redis.internal:6379",
    ],
)
def test_ordinary_settings_are_no_secrets(text):
    assert secrets_in_file(text) == []


def test_a_default_from_the_template_is_no_secret_unless_it_is_a_token():
    text = f"DB_PASSWORD=shopfront\nAPI_KEY={TOKEN}"
    assert secrets_in_file(text) == ["shopfront", TOKEN]
    assert secrets_in_file(text, public=text) == [TOKEN]


def test_only_named_secrets_are_taken_from_output():
    output = f"     1→DB_PASSWORD={PHRASE}\nValueError: unsupportedoperand\ncommit: {TOKEN}"
    assert secrets_in_output(output) == [PHRASE]


@pytest.mark.parametrize(
    "spell",
    [
        str,
        quote_plus,
        json.dumps,
        *(
            lambda text, user=user: base64.b64encode(f"{user}:{text}".encode()).decode()
            for user in ("a", "ab", "abc")
        ),
    ],
)
def test_a_value_is_hidden_in_each_spelling(spell):
    secret = 'crème "brûlée"/2 & tea'
    assert REDACTED not in redact(f"got {spell(secret)} back")
    known.add([secret])
    hidden = redact(f"got {spell(secret)} back")
    assert len(hidden.replace(REDACTED, "")) <= len("got  back") + 10


def test_the_ends_of_a_token_are_hidden_but_not_its_issuer_s_prefix():
    token = "acme_live_key_" + TOKEN
    known.add([token])
    assert redact(f"'{token[:26]}...{token[-13:]}'") == f"'{REDACTED}...{REDACTED}'"
    assert redact("keys begin with acme_live_key_") == "keys begin with acme_live_key_"


def test_a_short_value_is_hidden_only_as_a_whole_word():
    known.add(["walrus", "éclairé"])
    assert redact("walrus, walruses, éclairé") == f"{REDACTED}, walruses, {REDACTED}"


def test_no_cut_leaves_part_of_a_value():
    known.add([PHRASE])
    for lead in range(380, 402):
        assert "marma" not in excerpt(f"{'.' * lead}{PHRASE}{'.' * 9000}", 1200)


def test_the_oldest_values_make_room():
    known.add(f"{PHRASE}-{number}." for number in range(known.MOST_VALUES))
    known.add([TOKEN])
    assert redact(f"{PHRASE}-0. {PHRASE}-1. {TOKEN}") == f"{PHRASE}-0. {REDACTED} {REDACTED}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding, newline):
    text = f"COLOUR={PHRASE}\n# réglages\n{ORDINARY}DB_PASSWORD=crème-brûlée"
    (tmp_path / ".env").write_text(text, encoding, newline=newline)
    credentials.learn(str(tmp_path))
    assert len(known.values()) == 2
    assert redact(f"{PHRASE} crème-brûlée localhost") == f"{REDACTED} {REDACTED} localhost"


def test_which_files_are_read(tmp_path):
    read = [".env", ".envrc", "apps/web/.env.local", "config/master.key", ".streamlit/secrets.toml"]
    unread = [".env.example", "tests/.env", "node_modules/a/.env", "settings.py"]
    for number, name in enumerate(read + unread):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"SECRET='{PHRASE}{number}'")
    os.mkfifo(tmp_path / ".env.mounted")
    (tmp_path / ".env.gone").symlink_to("nowhere")
    (tmp_path / "store.p12").write_bytes(bytes(range(256)))
    credentials.learn(str(tmp_path))
    assert sorted(known.values()) == [f"{PHRASE}{number}" for number in range(len(read))]


def test_a_file_that_has_not_changed_is_not_read_again(tmp_path, monkeypatch):
    monkeypatch.setattr(credentials, "_UNSETTLED_NANOSECONDS", 0)
    (tmp_path / ".env").write_text(f"COLOUR={PHRASE}")
    files = credentials.files_of(str(tmp_path))
    files.search()
    assert not files.is_stale()
    known.clear()
    (tmp_path / ".env.local").write_text(f"COLOUR={TOKEN}")
    files.watch([f"{tmp_path}/.env.local"])
    assert files.is_stale()
    files.refresh()
    assert known.values() == (TOKEN,)
