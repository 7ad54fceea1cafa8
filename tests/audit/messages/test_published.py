import pytest

from metaygn_daemon.audit.messages import published_text, read_message
from metaygn_daemon.model.events import Place
from metaygn_daemon.shell import analyse

PLACE = Place(cwd="/srv/shop", project="/srv/shop", home="/home/dev")


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("git commit -am 'Fix the fee' -m 'Tests pass.'", "Fix the fee\n\nTests pass."),
        ("git add . && git -C app commit --message=Fix", "Fix"),
        ("git commit -F - <<'EOF'\nFix\n\nTests pass.\nEOF", "Fix\n\nTests pass."),
        ("git commit -m \"$(cat <<'EOF'\nFix\n\n`tsc` is clean.\nEOF\n)\"", "Fix\n\n`tsc` is clean."),
        ("echo Fix > msg; echo More >> msg; git commit -F msg; rm msg", "Fix\nMore"),
        ("gh pr create --title Fee --body 'Tests pass.'", "Fee\n\nTests pass."),
        ("echo 'Tests pass.' | gh pr edit 12 --body-file -", "Tests pass."),
        ("git commit -F unknown.txt", ""),
        ("git commit --dry-run -m Fix", ""),
        ("git stash -m 'Tests pass.'", ""),
        ("gh issue create --body 'Tests pass.'", ""),
        ("echo git commit -m Fix", ""),
    ],
)
def test_the_text_that_a_command_publishes(command, text):
    assert published_text(analyse(command, PLACE)).strip() == text


def test_only_the_ticked_boxes_of_a_pull_request_are_claims():
    body = "## Test plan\n- [x] Lint passes\n- [ ] All tests pass\n- The build is green"
    text = published_text(analyse(f"gh pr create -t 'Fix the bug' -b '{body}'", PLACE))
    assert [claim.check for claim in read_message(text).claims] == ["lint"]
