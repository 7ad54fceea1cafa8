"""The two ways in which an export shows that no line was removed, repeated or moved."""

from hashlib import sha256

from msgspec import UNSET

from metaygn_daemon.trajectories import merkle
from metaygn_daemon.trajectories.checkpoints import Checkpoint
from metaygn_daemon.trajectories.entries import BadLineError, Inclusion, Proof


class Chain:
    """A complete export: every entry, each naming the one before it."""

    def __init__(self, earlier: Checkpoint | None) -> None:
        self._tree = merkle.Frontier()
        self._previous: str | None = None
        self._earlier_size = earlier.size if earlier else 0
        self._earlier_root = merkle.EMPTY_ROOT

    def check_place(self, proof: Proof) -> None:
        if proof.inclusion is not UNSET:
            raise BadLineError("it comes from a filtered export, and the lines before it do not")
        _check_position("record", proof.index, self._tree.size)

    def add(self, proof: Proof) -> None:
        if proof.previous != self._previous:
            raise BadLineError("it does not follow from the line before it: one of the two was replaced")
        leaf = proof.leaf
        self._tree.add(leaf)
        self._previous = leaf.hex()
        if self._tree.size == self._earlier_size:
            self._earlier_root = self._tree.root()

    def close(self, checkpoint: Checkpoint) -> None:
        if checkpoint.selection:
            raise BadLineError("the checkpoint is of a filtered export, and the lines before it are not")
        _check_count(checkpoint.size, self._tree.size)
        if checkpoint.root != self._tree.root().hex():
            raise BadLineError("the checkpoint signs other records than these")

    def extends(self, old: Checkpoint, _new: Checkpoint) -> bool:
        return old.root == self._earlier_root.hex()


class Excerpt:
    """A filtered export: some entries, each with its path to the root."""

    def __init__(self, first: Inclusion | None) -> None:
        self._tree = (first.size, first.root) if first else None
        self._count, self._hash = 0, sha256()

    def check_place(self, proof: Proof) -> None:
        if proof.inclusion is UNSET:
            raise BadLineError("it has no inclusion proof, and the lines before it do")
        _check_position("selected record", proof.inclusion.position, self._count)
        size, root, path = proof.inclusion.size, proof.inclusion.root, _hashes(proof.inclusion.path)
        if not merkle.is_included(proof.leaf, proof.index, size, path, bytes.fromhex(root)):
            raise BadLineError("its inclusion proof is wrong: it was edited")
        if (size, root) != self._tree:
            raise BadLineError("it comes from another export than the lines before it")

    def add(self, proof: Proof) -> None:
        self._count += 1
        self._hash.update(proof.leaf)

    def close(self, checkpoint: Checkpoint) -> None:
        if not checkpoint.selection:
            raise BadLineError("the checkpoint is of a complete export, and the lines before it are not")
        _check_count(checkpoint.selection.lines, self._count)
        same_tree = self._tree in (None, (checkpoint.size, checkpoint.root))
        if not same_tree or checkpoint.selection.hash != self._hash.hexdigest():
            raise BadLineError("the checkpoint signs other records than these")

    def extends(self, old: Checkpoint, new: Checkpoint) -> bool:
        proof = new.consistency
        if 0 < old.size < new.size and not (proof and proof.size == old.size):
            raise BadLineError(
                "this filtered export has no proof that it extends that checkpoint. "
                "Ask for one made with `metaygn export --extends`"
            )
        path = _hashes(proof.path) if proof and proof.size == old.size else []
        return merkle.is_consistent(
            old.size, bytes.fromhex(old.root), new.size, bytes.fromhex(new.root), path
        )


def _check_position(noun: str, found: int, expected: int) -> None:
    if found != expected:
        cause = "removed or reordered" if found > expected else "repeated or reordered"
        raise BadLineError(f"it is {noun} {found} where {expected} should be: a line was {cause}")


def _check_count(signed: int, found: int) -> None:
    if signed != found:
        cause = "removed" if signed > found else "added"
        raise BadLineError(
            f"the checkpoint signs {signed:,} lines and there are {found:,}: some were {cause}"
        )


def _hashes(path: list[str]) -> list[bytes]:
    return [bytes.fromhex(node) for node in path]
