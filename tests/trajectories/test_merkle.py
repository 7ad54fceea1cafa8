"""The known answers are the test vectors of the Certificate Transparency project."""

from itertools import combinations_with_replacement

import pytest

from metaygn_daemon.trajectories import merkle
from tests.trajectories.independent_verifier import root_from_path, tree_hash

INPUTS = ["", "00", "10", "2021", "3031", "40414243", "5051525354555657", "606162636465666768696a6b6c6d6e6f"]
ROOTS = [
    "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    "6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d",
    "fac54203e7cc696cf0dfcb42c92a1d9dbaf70ad9e621f4bd8d98662f00e3c125",
    "aeb6bcfe274b70a14fb067a5e5578264db0fa9b51af5e0ba159158f329e06e77",
    "d37ee418976dd95753c1c73862b9398fa2a2cf9b4ff0fdfe8b30cd95209614b7",
    "4e3bbb1f7b478dcfe71fb631631519a3bca12c9aefca1612bfce4c13a86264d4",
    "76e67dadbcdf1e10e1b74ddc608abd2f98dfb16fbce75277b5232a127f2087ef",
    "ddb89be403809e325750d3d263cd78929c2942b7942a34b77e122c9594a74c8c",
    "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328",
]
LAST_FOUR = "6b47aaf29ee3c2af9af889bc1fb9254dabd31177f16232dd6aab035ca39bf6e4"
KNOWN_LEAVES = [merkle.leaf_hash(bytes.fromhex(data)) for data in INPUTS]
LEAVES = [merkle.leaf_hash(bytes([number])) for number in range(34)]
WRONG = bytes(32)


def tree_of(leaves):
    nodes = {}
    for index, leaf in enumerate(leaves):
        for level, number, node in merkle.completed_nodes(index, leaf, lambda *key: nodes[key]):
            nodes[level, number] = node
    return merkle.Tree(lambda *key: nodes[key])


def spoilt(path):
    yield [*path, WRONG]
    for step in range(len(path)):
        yield path[:step] + path[step + 1 :]
        yield [*path[:step], WRONG, *path[step + 1 :]]


@pytest.mark.parametrize("size", range(9))
def test_known_roots(size):
    frontier = merkle.Frontier()
    for leaf in KNOWN_LEAVES[:size]:
        frontier.add(leaf)
    assert tree_of(KNOWN_LEAVES).root(size).hex() == frontier.root().hex() == ROOTS[size]


def test_known_paths():
    tree = tree_of(KNOWN_LEAVES)
    assert [node.hex() for node in tree.inclusion_path(0, 8)] == [
        "96a296d224f285c67bee93c30f8a309157f0daa35dc5b87e410b78630a09cfc7",
        "5f083f0a1a33ca076a95279832580db3e0ef4584bdff1f54c8a360f50de3031e",
        LAST_FOUR,
    ]
    assert [node.hex() for node in tree.inclusion_path(5, 8)] == [
        "bc1a0643b12e4d2d7c77918f44e0f4f79a838b6cf9ec5b5c283e1f4d88599e6b",
        "ca854ea128ed050b41b35ffc1b87b8eb2bde461e9e3b5596ece6b9d5975a0ae0",
        ROOTS[4],
    ]
    assert [node.hex() for node in tree.consistency_path(3, 8)] == [
        "0298d122906dcfc10892cb53a73992fc5b9f493ea4c9badb27b791b4127a7fe7",
        "07506a85fd9dd2f120eb694f86011e5bb4662e5c415a62917033d4a9624487e7",
        ROOTS[2],
        LAST_FOUR,
    ]


def test_every_inclusion_path_holds_and_no_altered_one_does():
    tree = tree_of(LEAVES)
    for index, last in combinations_with_replacement(range(len(LEAVES)), 2):
        leaf, size = LEAVES[index], last + 1
        root, path = tree_hash(LEAVES[:size]), tree.inclusion_path(index, size)
        assert root_from_path(leaf, index, last, [node.hex() for node in path]) == root
        assert merkle.is_included(leaf, index, size, path, root)
        assert not merkle.is_included(leaf, index + 1, size, path, root)
        assert not merkle.is_included(WRONG, index, size, path, root)
        assert not any(merkle.is_included(leaf, index, size, other, root) for other in spoilt(path))


def test_every_consistency_path_holds_and_no_altered_one_does():
    tree = tree_of(LEAVES)
    for old, new in combinations_with_replacement(range(len(LEAVES) + 1), 2):
        old_root, root, path = tree.root(old), tree.root(new), tree.consistency_path(old, new)
        assert merkle.is_consistent(old, old_root, new, root, path)
        assert not merkle.is_consistent(old, WRONG, new, root, path)
        assert not old or not merkle.is_consistent(old, old_root, new, WRONG, path)
        assert not any(merkle.is_consistent(old, old_root, new, root, other) for other in spoilt(path))
