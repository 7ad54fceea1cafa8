from metaygn_daemon.workspace import export
from tests.workspace.project import state_of

WORK = r"""
printf 'a\tb\r\nno newline' > calc.py; head -c 3000 /dev/urandom > 'é "x".bin'; chmod +x *.bin
rm -r docs; ln -s calc.py docs; touch empty; echo KEY=1 > .env
"""


def test_an_earlier_snapshot_is_written_out(agent, folder, tmp_path):
    agent.script(WORK)
    snapshot, expected = agent.snapshot(), folder.state()
    agent.script("git clean -fdxq; git reset -q --hard; echo later > later.py")
    assert export.write_out(agent.history, snapshot, tmp_path / "copy") == []
    assert state_of(tmp_path / "copy") == expected


def test_what_was_not_saved_is_named(start, folder, tmp_path):
    agent = start(folder, max_file_mb=0.001)
    agent.write("big.bin", bytes(5000))
    assert export.write_out(agent.history, agent.snapshot(), tmp_path / "copy") == [f"{folder.root}/big.bin"]
