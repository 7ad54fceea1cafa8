"""The branches that a script takes for its arguments.

A script often holds many commands of which a call chooses one, as `dev.sh up` does not choose `dev.sh wipe`.
Where the choice cannot be told, every branch counts.
"""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from tree_sitter import Node

from metaygn_daemon.shell.syntax import text_of

_ARGUMENT = re.compile(r"\$(?:\d|\{\d\})")
_CLAUSES = ("elif_clause", "else_clause")


def branches_taken(node: Node, expand: Callable[[Node], str], arguments: list[str]) -> list[Node]:
    """The children of a compound statement, without those that are known not to run."""
    if node.type == "case_statement":
        return _case(node, expand, arguments)
    if node.type in ("if_statement", "elif_clause"):
        return _if(node, expand)
    return node.children


def _known(node: Node | None, expand: Callable[[Node], str]) -> str | None:
    """An argument that is still unresolved in a script is one that was not given."""
    if node is None or "$(" in text_of(node) or "`" in text_of(node):
        return None
    value = _ARGUMENT.sub("", expand(node))
    return None if "$" in value else value


def _case(node: Node, expand: Callable[[Node], str], arguments: list[str]) -> list[Node]:
    subject = node.child_by_field_name("value")
    value = _known(subject, expand)
    if subject is None or value is None:
        return node.children
    # A loop over the options shows each of them to `case $1` in turn.
    values = {value, *arguments} if _ARGUMENT.search(text_of(subject)) else {value}
    if any("$" in each for each in values):
        return node.children
    taken = []
    for item in node.named_children:
        if item.type == "case_item":
            patterns = [expand(pattern) for pattern in item.children_by_field_name("value")]
            matched = {each for each in values if any(fnmatchcase(each, pattern) for pattern in patterns)}
            if matched or any("$" in pattern for pattern in patterns):
                taken.append(item)
            values -= matched
    return taken


def _if(node: Node, expand: Callable[[Node], str]) -> list[Node]:
    children = node.children
    is_single_test = [child.type for child in children[1:4] if child.type != ";"][:2] == [
        "test_command",
        "then",
    ]
    holds = _holds(children[1], expand) if is_single_test else None
    if holds is None:
        return children
    return [child for child in children if (child.type in _CLAUSES) != holds]


def _holds(test: Node, expand: Callable[[Node], str]) -> bool | None:
    """For a test that compares two words."""
    if [child.type for child in test.named_children] != ["binary_expression"]:
        return None
    left, operator, right, *_ = [*test.named_children[0].children, None, None]
    if operator is None or operator.type not in ("=", "==", "!="):
        return None
    value, pattern = _known(left, expand), _known(right, expand)
    if value is None or pattern is None:
        return None
    return fnmatchcase(value, pattern) != (operator.type == "!=")
