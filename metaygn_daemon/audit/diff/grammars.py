"""The layout of a whole file, from its tree-sitter grammar. A grammar is loaded when it is first needed."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import takewhile
from typing import NamedTuple

from tree_sitter import Language, Node, Parser, Tree

from metaygn_daemon.audit.diff.layout import Layout, Piece

_DEEPEST_BODY = 200
_CHUNK = 4096  # bytes
_MOST_READINGS = 50  # of one file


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
_DEFINITION = re.compile(r"(?:function|method|class|decorated|impl)_(?:definition|declaration|item)|export_")
_TITLED_CALLS = (b"it(", b"test(", b"describe(")


def parse(before: bytes, after: bytes, suffix: str) -> tuple[Layout, Layout] | None:
    """None for a language that has no grammar here, and for code that its grammar rejects.

    A definition that is the same on both sides is given without its body, which is most of most files.
    """
    grammar = _GRAMMARS.get(suffix)
    if grammar is None:
        return None
    parser = Parser(_language(grammar))
    old = _tree(parser, before)
    if old is None:
        return None
    new = _tree(parser, after, _edited(old, before, after))
    if new is None:
        return None
    old_unchanged, new_unchanged = _unchanged_definitions((old, new), (before, after))
    return _Walker(grammar, old_unchanged).layout_of(old), _Walker(grammar, new_unchanged).layout_of(new)


@cache
def _language(grammar: _Grammar) -> Language:
    return Language(getattr(import_module(grammar.module), grammar.function)())


def _tree(parser: Parser, source: bytes, earlier: Tree | None = None) -> Tree | None:
    """Reading is rationed, because a grammar looks for the end of an unclosed comment again and again."""
    allowance = _MOST_READINGS * (len(source) + _CHUNK)

    def read(offset: int, _point: object) -> bytes:
        nonlocal allowance
        chunk = source[offset : offset + _CHUNK]
        allowance -= len(chunk)
        return chunk if allowance > 0 else b""

    tree = parser.parse(read, earlier) if earlier else parser.parse(read)
    if allowance <= 0 or tree.root_node.has_error:
        return None
    return tree


def _edited(tree: Tree, before: bytes, after: bytes) -> Tree:
    """A copy that knows which lines changed, so that the parser can reuse the others."""
    old_lines, new_lines = before.splitlines(keepends=True), after.splitlines(keepends=True)
    first = _common_start(old_lines, new_lines)
    last = _common_start(old_lines[len(first) :][::-1], new_lines[len(first) :][::-1])
    start, tail = sum(map(len, first)), sum(map(len, last))
    old_end, new_end = len(before) - tail, len(after) - tail
    copy = tree.copy()
    copy.edit(start, old_end, new_end, _point(before, start), _point(before, old_end), _point(after, new_end))
    return copy


def _common_start(lines: list[bytes], others: list[bytes]) -> list[bytes]:
    pairs = zip(lines, others, strict=False)
    return [line for line, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]


def _point(source: bytes, offset: int) -> tuple[int, int]:
    return source.count(b"\n", 0, offset), offset - source.rfind(b"\n", 0, offset) - 1


def _unchanged_definitions(
    trees: tuple[Tree, Tree], sources: tuple[bytes, bytes]
) -> tuple[set[int], set[int]]:
    """Where they start on each side. The trees are compared level by level, down through what differs."""
    starts: tuple[set[int], set[int]] = set(), set()
    levels = [tree.root_node.named_children for tree in trees]
    for _ in range(_DEEPEST_BODY):
        texts = [[sources[side][node.start_byte : node.end_byte] for node in levels[side]] for side in (0, 1)]
        common = set(texts[0]).intersection(texts[1])
        for side in (0, 1):
            deeper = []
            for node, text in zip(levels[side], texts[side], strict=True):
                if text not in common and b"\n" in text:
                    deeper += node.named_children
                elif text in common and (_DEFINITION.match(node.type) or text.startswith(_TITLED_CALLS)):
                    starts[side].add(node.start_byte)
            levels[side] = deeper
        if not all(levels):
            break
    return starts


class _Walker:
    def __init__(self, grammar: _Grammar, unchanged: set[int]) -> None:
        self.layout = Layout([], [], [])
        self.unchanged = unchanged
        self.bodies = frozenset(grammar.bodies.split())
        self.strings = frozenset(grammar.strings.split())
        self.parts = self.bodies.union(grammar.attributes.split())

    def layout_of(self, tree: Tree) -> Layout:
        self._body(tree.root_node, 0)
        return self.layout

    def _body(self, body: Node, depth: int) -> None:
        pieces = self.layout.pieces
        for statement in body.named_children:
            position = statement.start_byte
            is_opened = position not in self.unchanged and depth < _DEEPEST_BODY
            for part in self._parts_of(statement):
                pieces.append(Piece(position, part.start_byte, depth))
                if part.type not in self.bodies:
                    list(self._parts_of(*part.named_children))  # for its strings and comments
                    pieces.append(Piece(part.start_byte, part.end_byte, depth))
                elif is_opened:
                    self._body(part, depth + 1)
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
            elif node.named_child_count:
                pending += reversed(node.named_children)
