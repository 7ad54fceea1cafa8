import sqlite3
import subprocess
from contextlib import closing

import pytest

from metaygn_daemon.store.projects import is_portable, remote_address, repository_of
from tests.agent import Agent
from tests.memory.helper import Memory
from tests.support import Daemon, eventually, metaygn

SHOP = "example.com/acme/shop"


def git(folder, *arguments):
    identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.invalid"]
    subprocess.run(["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def repository(folder, remote=None):
    folder.mkdir()
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Begin")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def worktree(main, name="branch"):
    git(main, "worktree", "add", main.parent / name)
    return main.parent / name


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path.resolve() / "shop")


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/acme/shop",
        "https://dev:pa@ss@Example.com/Acme/shop.git/",
        "ssh://git@example.com:2222/acme/shop.git",
        "git@example.com:acme/shop.git",
        "example.com:/acme/shop",
        "https://example.com/acme/shop.git#token",
        "gcrypt::https://dev:token@example.com/acme/shop",
        "persistent-https://dev:token@example.com/acme/shop",
    ],
)
def test_every_form_of_a_remote_has_one_address_without_credentials(url):
    assert remote_address(url) == SHOP


@pytest.mark.parametrize("url", ["/srv/shop.git", "../shop", "file:///srv/shop", "./a:b"])
def test_a_path_is_no_address(url):
    assert remote_address(url) is None


def test_a_malformed_remote_gives_no_name_that_holds_its_password(shop):
    git(shop, "config", "remote.origin.url", "https://dev:to/ken@example.com/acme/shop")
    assert repository_of(shop) == str(shop)


def test_worktrees_and_clones_are_one_repository_with_or_without_a_remote(shop):
    git(shop.parent, "clone", shop, "copy")
    git(shop.parent, "clone", "--bare", shop, "bare.git")
    git(shop.parent, "clone", "bare.git", "far")
    (shop / "src").mkdir()
    checkouts = [shop, shop / "src", worktree(shop), shop.parent / "copy", shop.parent / "far"]

    assert set(map(repository_of, checkouts)) == {str(shop)}
    assert not is_portable(str(shop))
    git(shop, "remote", "add", "fork", "git@example.com:someone/shop.git")
    git(shop, "remote", "add", "origin", "git@example.com:acme/shop.git")
    assert set(map(repository_of, checkouts)) == {SHOP}
    assert is_portable(SHOP)
    assert repository_of(shop.parent) is None


def test_a_clone_of_itself_and_a_damaged_config_still_have_a_name(shop):
    git(shop, "remote", "add", "origin", ".")
    assert repository_of(shop) == str(shop)
    (shop / ".git/config").write_bytes(b"\xff\x00url = x\n[remote")
    assert repository_of(shop) == str(shop)


def test_entries_are_shared_and_outlast_their_worktree_and_a_new_remote(home, shop):
    branch, other = worktree(shop), repository(shop.parent / "other")
    with Memory(home) as memory:
        entry = memory.add("Deadlock", "Sort the rows first.", project=str(branch))
        assert memory.search("deadlock", project=str(shop)) == [entry]
        assert memory.search("deadlock", project=str(other)) == []
        memory.add("Rounding", "Round half up.", project=str(shop))
        git(shop, "worktree", "remove", branch)
        git(shop, "remote", "add", "origin", f"https://{SHOP}")
        assert memory.search("deadlock", project=str(shop)) == [entry]
        assert memory.search("deadlock", project=str(branch)) == [entry]


def test_projects_that_were_stored_apart_are_merged(home, shop):
    branch = shop.parent / "branch"
    with Memory(home) as memory:
        first = memory.add("Deadlock", "Sort the rows first.", project=str(shop))
        second = memory.add("Deadlock again", "In the refunds.", project=str(branch))
        address = memory.read(second)["address"]
        assert memory.search("deadlock", project=str(shop)) == [first]
    worktree(shop)
    with Memory(home) as memory:
        assert sorted(memory.search("deadlock", project=str(branch))) == [first, second]
        assert memory.read(address)["project"] == str(shop)


def learn(agent):
    agent.prompt()
    agent.edit("fees.py")
    agent.test("test_add")
    agent.edit()
    agent.test()
    agent.stop()


def fail(agent):
    agent.prompt()
    agent.edit("fees.py")
    return str(agent.test("test_add"))


def test_a_lesson_from_before_reaches_another_worktree_and_goes_with_the_project(home, shop):
    branch, other = worktree(shop), repository(shop.parent / "other")
    with Daemon(home) as daemon:
        learn(Agent(daemon.hook, "s1", shop))
    with closing(sqlite3.connect(home.database, isolation_level=None)) as database:
        database.execute("DELETE FROM checkouts")  # as an earlier version left it
        with Daemon(home) as daemon:
            eventually(lambda: database.execute("SELECT * FROM checkouts").fetchall())
            assert "[MetaYGN lesson]" in fail(Agent(daemon.hook, "s2", branch))
            assert "[MetaYGN lesson]" not in fail(Agent(daemon.hook, "s3", other))
            assert "Forgot 2 sessions" in metaygn("forget", "--project", branch, "--yes").stdout
        assert not database.execute("SELECT * FROM lessons").fetchall()
