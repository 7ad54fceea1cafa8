import pytest

from metaygn_daemon.workspace import export
from tests.workspace.project import state_of

WORK = r"""
printf 'a\tb\r\nno newline' > calc.py; head -c 3000 /dev/urandom > 'é "x".bin'; chmod +x *.bin
rm -r docs; ln -s calc.py docs; touch empty; echo KEY=1 > .env
"""


def without_env(state):
    return {path: value for path, value in state.items() if path != ".env"}


def test_an_earlier_snapshot_is_written_out(agent, folder, tmp_path):
    agent.script(WORK)
    snapshot, expected = agent.snapshot(), folder.state()
    agent.script("git clean -fdxq; git reset -q --hard; echo later > later.py")
    assert export.write_out(agent.history, snapshot, tmp_path / "copy") == []
    assert state_of(tmp_path / "copy") == expected


def test_patches_apply_byte_for_byte_and_leave_out_ignored_files(agent, folder, tmp_path):
    base = folder.sh("git rev-parse HEAD")
    agent.script(WORK)
    first, first_state = agent.snapshot(), folder.state()
    agent.script(
        "echo more >> *.bin; rm docs empty; git add -A; git commit -qm work; git init -q lib; touch lib/x"
    )
    second = agent.snapshot()
    folder.sh(f"rm -rf lib; git clone -q . ../clone; git -C ../clone checkout -q {base}")
    for patch, expected in [
        (export.patch_from_commit(agent.history, base, first), first_state),
        (export.patch(agent.history, first, second), folder.state()),
        (export.patch(agent.history, second, first), first_state),
    ]:
        (tmp_path / "patch").write_bytes(patch)
        folder.sh("cd ../clone; git apply ../patch")
        assert state_of(tmp_path / "clone") == without_env(expected)


def test_a_file_that_git_converts_is_no_difference_from_the_commit(start, folder):
    folder.sh(
        "echo '*.md eol=crlf' > .gitattributes; git add -A; git commit -qm crlf; rm docs/*; git checkout docs"
    )
    agent = start(folder)
    assert export.patch_from_commit(agent.history, "HEAD", agent.snapshot()) == b""


def test_what_was_not_saved_is_named(start, folder, tmp_path):
    agent = start(folder, max_file_mb=0.001)
    first = agent.snapshot()
    agent.write("big.bin", bytes(5000))
    assert export.write_out(agent.history, agent.snapshot(), tmp_path / "copy") == [f"{folder.root}/big.bin"]
    with pytest.raises(export.NotSavedError, match=r"big\.bin"):
        export.patch(agent.history, first, agent.snapshot())
