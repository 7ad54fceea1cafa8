"""A verifier written from docs/trajectory-format.md. It imports nothing of MetaYGN's."""

import json
from hashlib import sha256

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from rfc8785 import dumps as jcs


def check_signature(key, signature, purpose, message):
    public = Ed25519PublicKey.from_public_bytes(bytes.fromhex(key.removeprefix("ed25519:")))
    assert signature == bytes.fromhex(signature).hex()
    public.verify(bytes.fromhex(signature), f"metaygn/1/{purpose}\n".encode() + message)


def unique(pairs):
    assert len(dict(pairs)) == len(pairs)
    return dict(pairs)


def tree_hash(leaves):
    if len(leaves) < 2:
        return leaves[0] if leaves else sha256().digest()
    half = 1 << (len(leaves) - 1).bit_length() - 1
    return sha256(b"\1" + tree_hash(leaves[:half]) + tree_hash(leaves[half:])).digest()


def root_from_path(node, index, last, path):
    """RFC 9162, section 2.1.3.2."""
    assert index <= last
    for sibling in map(bytes.fromhex, path):
        assert last > 0
        if index & 1 or index == last:
            node = sha256(b"\1" + sibling + node).digest()
            while index and not index & 1:
                index, last = index >> 1, last >> 1
        else:
            node = sha256(b"\1" + node + sibling).digest()
        index, last = index >> 1, last >> 1
    assert last == 0
    return node


def leaf_of(body, proof):
    entry = jcs({name: proof[name] for name in ("log", "index", "previous", "body_hash", "key")})
    check_signature(proof["key"], proof["signature"], "entry", entry)
    leaf = sha256(b"\0" + entry).digest()
    if body["record"] == "erased":
        check_signature(proof["erasure"]["key"], proof["erasure"]["signature"], "erasure", leaf + jcs(body))
    else:
        assert sha256(bytes.fromhex(proof["salt"]) + jcs(body)).hexdigest() == proof["body_hash"]
    return leaf


def verify(data, trusted_key):
    """Returns the trajectories, or raises."""
    texts = [text for text in data.decode("utf-8-sig").split("\n") if text.strip()]
    *lines, checkpoint = (json.loads(text, object_pairs_hook=unique) for text in texts)
    signature = checkpoint.pop("signature")
    check_signature(checkpoint["key"], signature, "checkpoint", jcs(checkpoint))
    size, root, selection = checkpoint["size"], checkpoint["root"], checkpoint["selection"]

    leaves, key, trusted = [], None, {trusted_key}
    for position, body in enumerate(lines):
        proof = body.pop("proof")
        leaf = leaf_of(body, proof)
        assert proof["log"] == checkpoint["log"]
        assert body["record"] == "key" or key in (None, proof["key"])
        key = proof["key"]
        for handover in body["handovers"] if body["record"] == "key" else ():
            check_signature(handover["old"], handover["signature"], "handover", handover["new"].encode())
            if handover["old"] in trusted:
                trusted.add(handover["new"])
        if selection:
            inclusion = proof["inclusion"]
            assert (inclusion["position"], inclusion["size"], inclusion["root"]) == (position, size, root)
            assert root_from_path(leaf, proof["index"], size - 1, inclusion["path"]).hex() == root
        else:
            assert (proof["index"], proof["previous"]) == (position, leaves[-1].hex() if leaves else None)
        leaves.append(leaf)

    if selection:
        assert (len(leaves), sha256(b"".join(leaves)).hexdigest()) == (selection["lines"], selection["hash"])
    else:
        assert (len(leaves), tree_hash(leaves).hex()) == (size, root)
    assert checkpoint["erased"] == sum(body["record"] == "erased" for body in lines)
    assert key in (None, checkpoint["key"])
    assert checkpoint["key"] in trusted
    return [body for body in lines if body["record"] == "trajectory"]
