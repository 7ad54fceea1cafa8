"""The layout of a whole file, from its tree-sitter grammar. A grammar is loaded when it is first needed."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

from metaygn_daemon.audit.diff.layout import Layout, Piece

_DEEPEST_NODE = 200


class _Grammar(NamedTuple):
    module: str
    bodies: str  # the types of node whose children are statements
    strings: str
    attributes: str = ""  # those that the grammar keeps inside the definition that they mark
    function: str = "language"


_JAVASCRIPT = _Grammar(
    "tree_sitter_javascript",
    "statement_block class_body switch_body",
    "string template_string regex",
    "decorator",
)
_TYPESCRIPT = _JAVASCRIPT._replace(module="tree_sitter_typescript", function="language_typescript")
_GRAMMARS = {
    "py": _Grammar("tree_sitter_python", "block", "string", "decorator"),
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), _JAVASCRIPT),
    **dict.fromkeys(("ts", "mts", "cts"), _TYPESCRIPT),
    "tsx": _TYPESCRIPT._replace(function="language_tsx"),
    "go": _Grammar(
        "tree_sitter_go", "statement_list", "interpreted_string_literal raw_string_literal rune_literal"
    ),
    "rs": _Grammar(
        "tree_sitter_rust",
        "block declaration_list match_block",
        "string_literal raw_string_literal char_literal",
    ),
    "java": _Grammar(
        "tree_sitter_java",
        "block class_body interface_body constructor_body switch_block",
        "string_literal character_literal",
        "annotation marker_annotation",
    ),
}
_COMMENTS = frozenset({"comment", "line_comment", "block_comment"})


def parse(source: bytes, suffix: str) -> Layout | None:
    """None for a language that has no grammar here, and for code that its grammar rejects."""
    grammar = _GRAMMARS.get(suffix)
    if grammar is None:
        return None
    root = Parser(_language(grammar)).parse(source).root_node
    if root.has_error:
        return None
    walker = _Walker(grammar)
    walker.body(root, 0)
    return walker.layout


@cache
def _language(grammar: _Grammar) -> Language:
    return Language(getattr(import_module(grammar.module), grammar.function)())


class _Walker:
    def __init__(self, grammar: _Grammar) -> None:
        self.layout = Layout([], [], [])
        self.bodies = frozenset(grammar.bodies.split())
        self.strings = frozenset(grammar.strings.split())
        self.parts = self.bodies.union(grammar.attributes.split())

    def body(self, body: Node, depth: int) -> None:
        pieces = self.layout.pieces
        for statement in body.named_children:
            position = statement.start_byte
            for part in self._parts_of(statement):
                pieces.append(Piece(position, part.start_byte, depth))
                if part.type in self.bodies and depth < _DEEPEST_NODE:
                    self.body(part, depth + 1)
                else:
                    list(self._parts_of(*part.named_children))  # for its strings and comments
                    pieces.append(Piece(part.start_byte, part.end_byte, depth))
                position = part.end_byte
            pieces.append(Piece(position, statement.end_byte, depth))

    def _parts_of(self, *nodes: Node) -> Iterator[Node]:
        """The outermost bodies and attributes, in order. Strings and comments are noted on the way."""
        pending = list(reversed(nodes))
        while pending:
            node = pending.pop()
            kind = node.type
            if kind in self.parts:
                yield node
            elif kind in self.strings:
                self.layout.strings.append(node.byte_range)
            elif kind in _COMMENTS:
                self.layout.comments.append(node.byte_range)
            else:
                pending += reversed(node.named_children)
