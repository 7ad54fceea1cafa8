"""Test code divided into its tests, groups and helpers."""

from dataclasses import dataclass, field

from metaygn_daemon.audit.diff.rules import idiom
from metaygn_daemon.audit.diff.syntax import Statement

BlockKey = tuple[str, str]  # stays the same across an edit


@dataclass(eq=False)
class Block:
    """A test, a helper or the head of a group of tests, with the attributes above it."""

    name: str = ""  # empty for code at the top of a file, or whose beginning is out of sight
    owner: str = ""  # the group that it is in, where that is in sight
    is_group: bool = False
    header: Statement | None = None
    statements: list[Statement] = field(default_factory=list)

    @property
    def is_marked_as_test(self) -> bool:
        return any(idiom("test_attribute").match(statement.code) for statement in self.statements)

    @property
    def is_test(self) -> bool:
        if self.header is None or self.is_group:
            return False
        if self.name.startswith(("test", "Test")) or self.is_marked_as_test:
            return True
        return bool(idiom("titled").match(self.header.text))

    @property
    def body(self) -> list[Statement]:
        if self.header is None:
            return self.statements
        return self.statements[self.statements.index(self.header) + 1 :]


def blocks_of(statements: list[Statement]) -> dict[BlockKey, Block]:
    """Namesakes within one group are taken together."""
    blocks: dict[BlockKey, Block] = {}
    homes: dict[Statement, Block] = {}
    attributes: list[Statement] = []
    for statement in statements:
        if statement.parent:
            home = homes[statement.parent]
        else:
            home = blocks.setdefault((str(statement.fragment), ""), Block())
        homes[statement] = home
        if idiom("attribute").match(statement.code) and statement.next:
            attributes.append(statement)
            continue
        header = idiom("titled").match(statement.text)
        if header is None and (home.is_group or not home.name):
            header = idiom("definition").match(statement.code)
        if header:
            name = header["name"].strip("`")
            block = Block(name, home.name, bool(header["group"]), statement)
            home = homes[statement] = blocks.setdefault((home.name, name), block)
        home.statements += [*attributes, statement]
        attributes = []
    return blocks
