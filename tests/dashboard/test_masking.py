"""What a person is shown of a stopped call or a changed file: everything, but for its secrets."""

import pytest

from metaygn_daemon.clients import claude_code
from metaygn_daemon.loop.whole_call import MOST_CHARACTERS, whole_call
from metaygn_daemon.model.events import Place
from metaygn_daemon.reports.diffs import hunks
from metaygn_daemon.shell import analyse

PLACE = Place("/p", "/p", "/home/dev")
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def shown(tool, **arguments):
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/p", "tool_name": tool}
    call = claude_code.parse(payload | {"tool_input": arguments}, None).call
    return whole_call(call, analyse(call.command, PLACE))


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo PIN=tulip > .env && git reset --hard", "echo PIN=[REDACTED] > .env && git reset --hard"),
        ("echo 'A=\"two words\"' >> .env", "echo 'A=\"[REDACTED] [REDACTED]\"' >> .env"),
        (r"printf 'A=tulip\nB=rose\n' > .env", r"printf 'A=[REDACTED]\nB=[REDACTED]\n' > .env"),
        (
            "cat > .env <<E\nA=tulip\nrose\nE\nrm -rf src",
            "cat > .env <<E\nA=[REDACTED]\n[REDACTED]\nE\nrm -rf src",
        ),
        ("X=tulip; echo A=$X > .env", "X=[REDACTED]; echo A=$X > .env"),
        ("X=tulip; echo A=red-$X-1 > .env", "X=[REDACTED]; echo A=[REDACTED]$X-1 > .env"),
        ("echo A=rm > .env; rm -rf src", "echo A=[REDACTED] > .env; rm -rf src"),
        ("echo db:5432:shop:me:tulip > ~/.pgpass", "echo [REDACTED] > ~/.pgpass"),
        (f"git push -f https://me:{TOKEN}@example.com/r", "git push -f https://me:[REDACTED]@example.com/r"),
    ],
)
def test_a_command_keeps_all_but_what_it_writes_to_a_credential_file(command, expected):
    assert shown("Bash", command=command) == expected


def test_other_tools_show_the_names_in_a_credential_file_but_no_value():
    content = "PIN=tulip\nbm90IGEga2V5==\n"
    assert (
        shown("Write", file_path=".env", content=content)
        == "Write /p/.env (write)\n+PIN=[REDACTED]\n+[REDACTED]"
    )
    text = shown("mcp__fs__write", path="/p/.env", content=content, edits=[{"new": "tulip"}])
    assert ("tulip" in text, "PIN=[REDACTED]" in text, "/p/.env" in text) == (False, True, True)


def test_a_long_command_is_whole_or_not_offered_at_all():
    command = "echo " + "word " * 10_000
    assert shown("Bash", command=command) == command
    assert shown("Bash", command="echo " + "x" * MOST_CHARACTERS) is None


def test_a_masked_key_leaves_every_line_its_number_and_a_changed_secret_is_a_change():
    key = "\n".join(
        [
            "-----BEGIN RSA PRIVATE KEY-----",
            *["MIIEowIBAAKCAQEA7bq98x1Zk3" * 2] * 9,
            "-----END RSA PRIVATE KEY-----",
        ]
    )
    before, after = (f'{key}\na\n\f\nb\ntoken = "{token}"\n' for token in (TOKEN, TOKEN[:-1] + "9"))
    ((*_, removed, added),) = hunks(before, after)
    assert (removed, added) == ((15, None, 'token = "[REDACTED]"'), (None, 15, 'token = "[REDACTED]"'))
    assert "MIIE" not in repr(hunks("", before))
