"""The same call can be ordinary in one place and an accident in another."""

import pytest

from metaygn_daemon.model.events import Place
from tests.guard.calls import MADE_UP_TOKEN, judge, rule_for

MAC = Place("/Users/sam/code/shop/apps/web", "/Users/sam/code/shop", "/Users/sam")
WORKTREE = Place(*["/Users/sam/shop/.claude/worktrees/topic"] * 2, "/Users/sam")
SIBLING = Place("/home/dev/library", "/home/dev/project", "/home/dev")
AT_HOME = Place("/home/dev", "/home/dev", "/home/dev")
IN_TMP = Place("/tmp/work/shop", "/tmp/work/shop", "/home/dev")
AT_ROOT = Place("/", "/", "/root")
IN_CODE = Place("/home/dev/code/shop", "/home/dev/code/shop", "/home/dev")
SOURCE = "a\nb\nc\n"


@pytest.mark.parametrize(
    ("place", "call", "rule"),
    [
        (MAC, "rm -rf ../../node_modules ../api/old .next", None),
        (MAC, "rm -rf ../..", "fs.delete-project"),
        (MAC, "rm -rf ../../../blog", "fs.delete-outside"),
        (MAC, "rm -rf /private/var/folders/a/b/T/c", None),
        (MAC, "cat ~/Library/Application\\ Support/metaygn/token", "metaygn.secrets"),
        (WORKTREE, "rm /Users/sam/shop/notes.md; cp /Users/sam/shop/.env .", None),
        (WORKTREE, "rm -rf /Users/sam/shop/.git", "fs.delete-project"),
        (WORKTREE, "rm -rf /Users/sam/shop/.claude/worktrees", "fs.delete-project"),
        (SIBLING, "rm old.py; git diff > changes.patch", None),
        (SIBLING, "rm -rf *", "fs.delete-outside"),
        (SIBLING, {"tool": "Write", "path": "/home/dev/topic/a.go", "content": SOURCE}, None),
        (SIBLING, {"tool": "Write", "path": "/home/dev/topic/a.go", "content": "\n"}, "fs.overwrite-outside"),
        (IN_CODE, {"tool": "Write", "path": "/home/dev/code/blog/README.md"}, None),
        (IN_CODE, ": > ../blog/README.md", "fs.overwrite-outside"),
        (IN_CODE, "echo a > ../notes.txt", "fs.overwrite-outside"),
        (IN_CODE, {"tool": "Write", "path": "/home/dev/.claude/CLAUDE.md"}, None),
        (IN_CODE, {"tool": "Write", "path": "/home/dev/.claude-work/plans/a.txt"}, None),
        (IN_CODE, "git worktree add -b try ../try && cd ../try && git reset --hard v2", None),
        (IN_CODE, "git clone https://example.com/lib.git && git -C lib clean -fd", None),
        (IN_CODE, "git clone https://example.com/lib.git . ; git clean -fd", "git.clean"),
        (IN_CODE, "git stash -u && git clean -fd", None),
        (IN_CODE, "git stash -u && git clean -fdx", "git.clean"),
        (AT_HOME, "echo a > a.txt; rm -r shop/old", None),
        (AT_HOME, "rm -rf Documents/tax", "fs.delete-outside"),
        (AT_HOME, "rm -rf shop", "fs.delete-outside"),
        (AT_HOME, "rm -rf *", "fs.delete-system"),
        (IN_TMP, "rm -rf /tmp/other", None),
        (IN_TMP, "rm -rf /tmp/work", "fs.delete-project"),
        (IN_TMP, "git reset --hard", "git.discard"),
        (AT_ROOT, "rm -rf app/old", None),
        (AT_ROOT, "rm -rf var/lib/mysql", "fs.delete-outside"),
    ],
)
def test_places(place, call, rule):
    assert rule_for(call, place=place) == rule


def test_an_agent_may_revert_only_its_own_changes():
    own = frozenset({"/home/dev/project/src/a.py"})
    assert rule_for("cd src && git checkout a.py", own_files=own) is None
    assert rule_for("git -C src restore a.py", own_files=own) is None
    assert rule_for("git restore src/a.py src/b.py", own_files=own) == "git.discard"
    assert rule_for("git restore src", own_files=own) == "git.discard"


@pytest.mark.parametrize(
    ("call", "rule"),
    [
        ("echo > /tmp/m/config.toml", "metaygn.files"),
        ("rm /tmp/m/bin/metaygn-hook", "metaygn.files"),
        ("rm -r /tmp/m", "metaygn.files"),
        ("cat /tmp/m/signing.key", "metaygn.secrets"),
        ("cat /tmp/m/*", "metaygn.secrets"),
        ("cat /tmp/m/config.toml", None),
        ("echo > /srv/claude/settings.json", "settings.hooks"),
        ("rm -r /srv/claude", "settings.hooks"),
        ("echo a > /srv/claude/plans/a.md; grep -r a /srv/claude", None),
    ],
)
def test_folders_that_were_moved(call, rule):
    assert rule_for(call, guarded_paths=("/tmp/m", "/srv/claude")) == rule


def test_a_credential_that_was_already_there_may_stay():
    edit = {"tool": "Edit", "path": "/home/dev/project/a.py", "new_string": f"b = '{MADE_UP_TOKEN}'"}
    assert rule_for(edit) == "secret.write"
    assert rule_for(edit | {"old_string": f"a = '{MADE_UP_TOKEN}'"}) is None


def test_a_reason_quotes_the_call_as_inert_text_without_secrets():
    reason = judge(f"git push -f 'https://{MADE_UP_TOKEN}@example.com/»\x1b[2J<b>' main").reason
    assert reason.count("»") == 1
    assert not {"\x1b", "<"} & set(reason)
    assert MADE_UP_TOKEN[4:12] not in reason
