import pytest

from metaygn_daemon.model.events import Place, ToolCall, ToolKind
from metaygn_daemon.workspace.targets import targets_of

PLACE = Place("/work/shop", "/work/shop", "/home/dev")
READS = [
    "ls -l | head",
    "git -C lib log 2>/dev/null",
    "sed -n 1,5p a.py",
    "find . -name '*.py'",
    "/bin/cat a",
]
WRITES = [
    "make clean",
    "./cat a",
    "git stash show-nothing",
    "git checkout diff",
    "git diff --output=a.patch",
    "cat a > b",
    "sed -i s/a/b/ a.py",
    "sed -n '/a/w out' a.py",
    "sort -o a a",
    "find . -delete",
    "find . -exec ./fix {} ;",
    "echo $(./script)",
    "ls | xargs rm",
    "$TOOL",
    "awk '{print > \"b\"}' a",
]


@pytest.mark.parametrize("command", READS + WRITES)
def test_a_command_can_write_unless_it_is_known_to_only_read(command):
    targets = targets_of(ToolCall("Bash", ToolKind.SHELL, command=command), PLACE)
    assert (targets is not None and targets.anywhere) == (command in WRITES)


@pytest.mark.parametrize(
    ("tool", "writes"), [("list_files", False), ("getIssue", False), ("rename_symbol", True)]
)
def test_an_mcp_tool_can_write_unless_its_name_says_that_it_reads(tool, writes):
    assert (targets_of(ToolCall(f"mcp__code__{tool}", ToolKind.MCP), PLACE) is not None) == writes
