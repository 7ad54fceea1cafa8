"""The Merkle tree of RFC 9162, section 2.1. Ranges of leaves are half-open and count from 0."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from hashlib import sha256

EMPTY_ROOT = sha256().digest()

# The hash of the number-th perfect subtree of 2**level leaves. Once complete, it never changes.
NodeReader = Callable[[int, int], bytes]


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\x00" + data).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def completed_nodes(index: int, leaf: bytes, read: NodeReader) -> Iterator[tuple[int, int, bytes]]:
    """The (level, number, hash) of each perfect subtree that this leaf completes: two on average."""
    level, node = 0, leaf
    yield level, index, node
    while index & 1:
        node = node_hash(read(level, index - 1), node)
        level, index = level + 1, index >> 1
        yield level, index, node


class Tree:
    """Roots and proofs from stored subtrees, each in a logarithmic number of reads."""

    def __init__(self, read: NodeReader) -> None:
        self._read = read
        self._subtree = lru_cache(maxsize=256)(self._hash)  # neighbouring leaves share most of their path

    def root(self, size: int) -> bytes:
        return self._subtree(0, size) if size else EMPTY_ROOT

    def inclusion_path(self, index: int, size: int) -> list[bytes]:
        return [self._subtree(*sibling) for sibling in reversed(_siblings(index, size))]

    def consistency_path(self, old_size: int, size: int) -> list[bytes]:
        if old_size in (0, size):
            return []
        return [self._subtree(*part) for part in reversed(_consistency_parts(old_size, size))]

    def _hash(self, start: int, end: int) -> bytes:
        width = end - start
        if width & (width - 1) == 0:
            return self._read(width.bit_length() - 1, start // width)
        middle = _split(start, end)
        return node_hash(self._subtree(start, middle), self._subtree(middle, end))


class Frontier:
    """The root of a stream of leaves, from one remembered node a level."""

    def __init__(self) -> None:
        self.size = 0
        self._latest: dict[int, bytes] = {}

    def add(self, leaf: bytes) -> None:
        *_, (level, _, node) = completed_nodes(self.size, leaf, self._read)
        self._latest[level] = node
        self.size += 1

    def root(self) -> bytes:
        return Tree(self._read).root(self.size)

    def _read(self, level: int, _number: int) -> bytes:
        return self._latest[level]


def is_included(leaf: bytes, index: int, size: int, path: Sequence[bytes], root: bytes) -> bool:
    if not 0 <= index < size or len(path) != len(siblings := _siblings(index, size)):
        return False
    for (start, _), sibling in zip(reversed(siblings), path, strict=True):
        leaf = node_hash(sibling, leaf) if start <= index else node_hash(leaf, sibling)
    return leaf == root


def is_consistent(old_size: int, old_root: bytes, size: int, root: bytes, path: Sequence[bytes]) -> bool:
    if not 0 < old_size < size:
        return not path and old_size in (0, size) and old_root == (root if old_size else EMPTY_ROOT)
    parts = _consistency_parts(old_size, size)
    if len(path) != len(parts):
        return False
    steps = list(zip(reversed(parts), path, strict=True))
    old = new = old_root if old_size & (old_size - 1) == 0 else steps.pop(0)[1]
    for (start, _), sibling in steps:
        if start < old_size:
            old, new = node_hash(sibling, old), node_hash(sibling, new)
        else:
            new = node_hash(new, sibling)
    return old == old_root and new == root


def _split(start: int, end: int) -> int:
    """The left half is the largest power of two that leaves something for the right."""
    return start + (1 << (end - start - 1).bit_length() - 1)


def _siblings(index: int, size: int) -> list[tuple[int, int]]:
    """The subtrees passed on the way from the root down to a leaf."""
    passed, start, end = [], 0, size
    while end - start > 1:
        middle = _split(start, end)
        passed.append((middle, end) if index < middle else (start, middle))
        start, end = (start, middle) if index < middle else (middle, end)
    return passed


def _consistency_parts(old_size: int, size: int) -> list[tuple[int, int]]:
    """The subtrees passed on the way down to the one that ends the old tree, then that one."""
    passed, start, end = [], 0, size
    while end != old_size:
        middle = _split(start, end)
        passed.append((middle, end) if old_size <= middle else (start, middle))
        start, end = (start, middle) if old_size <= middle else (middle, end)
    return [*passed, (start, end)] if start else passed  # the checker already has the whole old tree's root
