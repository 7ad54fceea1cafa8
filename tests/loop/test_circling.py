"""Loops in which no check is red."""

from tests.agent import kinds
from tests.loop.monorepo import each


def edit_and_undo(agent):
    for old, new in [("n = 0", "n = 1"), ("n = 1", "n = 0")] * 3:
        yield agent.edit(old=old, new=new)
        yield agent.test()


def three_versions_in_turn(agent):
    for content in "abc" * 3:
        yield agent.write("calc.py", f"mode = {content}")


def install_and_remove(agent):
    for command in ["uv add arrow", "uv remove arrow"] * 3:
        yield agent.run(command)


def two_versions_in_turn(agent):
    for version in "121212":
        yield agent.run(f"pnpm add -D @types/node@{version}")


def failed_edits_with_reads_between(agent):
    for _ in range(3):
        yield agent.fail_to_edit()
        yield agent.read()


def edits_that_change_nothing(agent):
    for _ in range(3):
        yield agent.edit(old="a", new="a")


def one_read(agent):
    for number in range(12):
        yield agent.read()
        yield agent.read(f"other{number}.py")


def one_empty_search(agent):
    for _ in range(12):
        yield agent.run("grep -rn needle src", status=1)


@each(
    edit_and_undo,
    three_versions_in_turn,
    install_and_remove,
    two_versions_in_turn,
    failed_edits_with_reads_between,
    edits_that_change_nothing,
    one_read,
    one_empty_search,
)
def test_a_loop_is_told_once(agent, work):
    assert kinds(*work(agent)) == ["lock-in"]


def trying_mutants_of_one_line(agent):
    for operator in "-*/%":
        yield agent.edit(old="a + b", new=f"a {operator} b")
        yield agent.edit(old=f"a {operator} b", new="a + b")


def going_back_and_forth_on_request(agent):
    for old, new in [("red", "blue"), ("blue", "red")] * 3:
        agent.prompt(f"Make it {new}.")
        yield agent.edit(old=old, new=new)


def reinstalling_a_local_build(agent):
    for _ in range(6):
        yield agent.run("pip uninstall -y shop && pip install shop")


def restoring_a_backup_between_different_tries(agent):
    for _ in range(4):
        yield agent.run("cp calc.py.bak calc.py")
        yield agent.run("sed -i '1s/^/import enum/' calc.py")


def making_and_clearing_a_fixture(agent):
    for _ in range(4):
        yield agent.write("demo/models.py", "class Book: ...")
        yield agent.run("rm demo/models.py")


def polling_a_file(agent):
    for _ in range(12):
        agent.run("sleep 5")
        yield agent.read("status.json")


def watching_a_log(agent):
    for _ in range(12):
        yield agent.read("server.log")
        yield agent.run("ps aux | grep build")


def reading_after_each_edit(agent):
    for _ in range(12):
        agent.edit()
        yield agent.run("git status --short", " M calc.py")


@each(
    trying_mutants_of_one_line,
    going_back_and_forth_on_request,
    reinstalling_a_local_build,
    restoring_a_backup_between_different_tries,
    making_and_clearing_a_fixture,
    polling_a_file,
    watching_a_log,
    reading_after_each_edit,
)
def test_what_only_looks_like_one_is_left_alone(agent, work):
    assert kinds(*work(agent)) == []
