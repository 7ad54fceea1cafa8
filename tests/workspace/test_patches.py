import pytest

from metaygn_daemon.privacy.redact import redact
from metaygn_daemon.privacy.rule import fake
from metaygn_daemon.workspace import shareable
from metaygn_daemon.workspace.patches import changes_from_commit
from metaygn_daemon.workspace.shareable import PatchMaker
from tests.workspace.project import state_of

WORK = r"""
printf 'a\tb\r\nno newline' > calc.py; head -c 3000 /dev/urandom > 'é "x".bin'; chmod +x *.bin
rm -r docs; ln -s calc.py docs; touch empty; echo KEY=1 > .env
"""
TOKEN = "ghp_" + fake(36)
FILLER = "".join(f"line_{number} = {number}\n" for number in range(10))
KEY_LINES = [fake(64 * 13)[start : start + 64] for start in range(0, 64 * 12, 64)]
KEY = "\n".join(
    ['PEM = """-----BEGIN RSA PRIVATE ' + "KEY-----", *KEY_LINES, '-----END RSA PRIVATE KEY-----"""\n']
)


def without_env(state):
    return {path: value for path, value in state.items() if path != ".env"}


def applied(folder, patch):
    folder.root.with_name("patch").write_bytes(patch.encode())
    folder.sh("cd ../clone; git apply ../patch")
    return state_of(folder.root.with_name("clone"))


def change(agent, path, before, after):
    """The patch of one file's change, and why it was left out."""
    agent.write(path, before)
    first = agent.snapshot()
    agent.write(path, after)
    maker = PatchMaker(agent.history, redact)
    patch = maker.patch(agent.history.difference(first, agent.snapshot()))
    return patch, maker.left_out.get(path)


def test_patches_apply_byte_for_byte_and_leave_out_ignored_files(agent, folder):
    base, history = folder.sh("git rev-parse HEAD"), agent.history
    agent.script(
        WORK + r"printf 'caf\351\n' > 'latin [1]*.txt'; printf '\303\251\n' > a.b; mkdir a; touch a/b a0"
    )
    first, first_state = agent.snapshot(), folder.state()
    agent.script(
        "echo more >> *.bin; echo more >> latin*; rm docs empty; ln -sf a.b a0;"
        "git add -A; git commit -qm work; git init -q lib; touch lib/x"
    )
    second = agent.snapshot()
    folder.sh(f"rm -rf lib; git clone -q . ../clone; git -C ../clone checkout -q {base}")
    maker = PatchMaker(history, redact)
    for changes, expected in [
        (changes_from_commit(history, base, first), first_state),
        (history.difference(first, second), folder.state()),
        (history.difference(second, first), first_state),
    ]:
        assert applied(folder, maker.patch(changes)) == without_env(expected)
    assert maker.left_out == {"lib/x": shareable.NESTED}


def test_a_file_that_git_converts_is_no_difference_from_the_commit_and_can_be_patched(start, folder):
    folder.sh(
        "echo '*.md eol=crlf' > .gitattributes; git add -A; git commit -qm crlf; rm docs/*; git checkout docs"
    )
    agent = start(folder)
    first = agent.snapshot()
    assert changes_from_commit(agent.history, "HEAD", first) == []
    agent.write("docs/guide.md", "# Guide\r\nMore.\r\n")
    maker = PatchMaker(agent.history, redact)
    folder.sh("git clone -q . ../clone")
    applied(folder, maker.patch(changes_from_commit(agent.history, "HEAD", first)))
    assert applied(folder, maker.patch(agent.history.difference(first, agent.snapshot()))) == folder.state()


@pytest.mark.parametrize(
    ("path", "before", "after", "reason"),
    [
        ("deploy/id_rsa", "a\n", "b\n", shareable.CREDENTIALS),
        ("removed.py", f"use('{TOKEN}')\n", "use(token)\n", shareable.PRIVATE),
        ("beside.py", f"use('{TOKEN}')\na = 1\n", f"use('{TOKEN}')\na = 2\n", shareable.PRIVATE),
        ("within.py", KEY, KEY.replace(KEY_LINES[6], KEY_LINES[6][::-1]), shareable.PRIVATE),
        ("store.bin", b"\0", b"\0 " + TOKEN.encode(), shareable.PRIVATE),
        ("wide.txt", "a", f"use {TOKEN}".encode("utf-16"), shareable.PRIVATE),
        ("fields.bin", b"\0", b"name\0" + TOKEN.encode() + b"\0more", shareable.PRIVATE),
        ("was-text", f"use {TOKEN}\n", b"\0", shareable.PRIVATE),
        ("long.txt", "", "a line\n" * 40_000, shareable.TOO_LARGE),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_may_not_be_shown_is_left_out(agent, path, before, after, reason):
    assert change(agent, path, before, after) == ("", reason)


def test_a_secret_far_from_the_change_neither_shows_nor_spoils_the_patch(agent):
    start = f"KEY = '{TOKEN}'\n" + FILLER.replace("line", " line")
    patch, reason = change(agent, "far.py", start + " a = 1\n", start + " a = 2\n")
    assert ("+ a = 2" in patch, "ghp_" in patch, reason) == (True, False, None)


def test_a_file_that_was_not_saved_is_named(start, folder):
    agent = start(folder, max_file_mb=0.001)
    assert change(agent, "big.bin", b"", bytes(5000)) == ("", shareable.NOT_SAVED)
