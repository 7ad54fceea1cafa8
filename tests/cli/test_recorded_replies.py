"""What each recording is answered, so that no reply changes unnoticed.

After a change that is meant to alter one, run `python -m tests.cli.test_recorded_replies` and read the diff.
"""

import json
import tempfile
from pathlib import Path

from tests.support import metaygn

RECORDINGS = Path(__file__).parent.parent / "clients" / "recordings"
SNAPSHOT = Path(__file__).with_name("recorded_replies.txt")


def replies():
    """A line for each event that is a check's result or gets a reply."""
    with tempfile.TemporaryDirectory() as scratch:
        done = metaygn("replay", RECORDINGS, "--json", HOME="/home/dev", METAYGN_HOME=scratch)
    assert (done.returncode, done.stderr) == (0, "")
    lines, counts = [], {}
    for answer in map(json.loads, done.stdout.splitlines()):
        session = answer["session_id"]
        counts[session] = counts.get(session, 0) + 1
        if answer["check"] or answer["reply"]:
            status = (answer["check"] or {}).get("status", "-")
            reply = json.dumps(answer["reply"], ensure_ascii=False)
            lines.append(f"{session} {counts[session]} {answer['event']} {status} {reply}")
    return lines


def test_the_recordings_get_the_replies_in_the_snapshot():
    assert replies() == SNAPSHOT.read_text().splitlines()


if __name__ == "__main__":
    SNAPSHOT.write_text("\n".join(replies()) + "\n")
