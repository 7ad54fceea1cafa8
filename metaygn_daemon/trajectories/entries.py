"""A line of the log: a body and its proof. Only a salted hash of the body is chained, so it can be erased."""

from collections.abc import Sequence
from datetime import UTC, datetime
from hashlib import sha256
from typing import Annotated, Any, NamedTuple

import msgspec
import orjson
from msgspec import UNSET, Meta, Struct, UnsetType

from metaygn_daemon.trajectories.merkle import leaf_hash
from metaygn_daemon.trajectories.signing import (
    Count,
    Handover,
    Hash,
    PublicKey,
    Purpose,
    Signature,
    Signer,
    canonical,
    is_signed,
    shaped,
)

# Each kind of line keeps its version until its own members change.
FORMAT_VERSION = 1
TRAJECTORY_VERSION = 2
SALT_BYTES = 16

Json = dict[str, Any]
LogId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]


class BadLineError(Exception):
    """The message completes "line 7: "."""


class Inclusion(Struct, frozen=True, forbid_unknown_fields=True):
    """Added to each line of a filtered export, whose chain has gaps."""

    position: Count  # among the export's lines
    size: Count
    root: Hash
    path: list[Hash]


class Erasure(Struct, frozen=True, forbid_unknown_fields=True):
    key: PublicKey
    signature: Signature


class Proof(Struct, kw_only=True, forbid_unknown_fields=True):
    log: LogId
    index: Count
    previous: Hash | None
    salt: Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")] | UnsetType = UNSET
    body_hash: Hash
    key: PublicKey
    signature: Signature
    erasure: Erasure | UnsetType = UNSET
    inclusion: Inclusion | UnsetType = UNSET

    @property
    def entry(self) -> bytes:
        """What is signed, chained and put in the tree. With such values, sorted JSON is canonical."""
        return orjson.dumps(
            {
                "body_hash": self.body_hash,
                "index": self.index,
                "key": self.key,
                "log": self.log,
                "previous": self.previous,
            }
        )

    @property
    def leaf(self) -> bytes:
        return leaf_hash(self.entry)


class Position(NamedTuple):
    """Where the next entry goes."""

    log: str
    size: int
    previous: str | None


def signed_line(body: Json, position: Position, salt: bytes, signer: Signer) -> tuple[bytes, Proof]:
    proof = Proof(
        log=position.log,
        index=position.size,
        previous=position.previous,
        salt=salt.hex(),
        body_hash=sha256(salt + canonical(body)).hexdigest(),
        key=signer.key,
        signature="",
    )
    proof.signature = signer.sign(Purpose.ENTRY, proof.entry)
    return as_line(body, proof), proof


def erased_line(line: bytes, now: float, signer: Signer) -> bytes:
    """What stands in for a line. Without the salt, nobody can test a guess at the body against its hash."""
    _, proof = split(orjson.loads(line))
    body = {"record": "erased", "format_version": FORMAT_VERSION, "timestamp": iso_time(now)}
    proof.salt = UNSET
    proof.erasure = Erasure(signer.key, signer.sign(Purpose.ERASURE, proof.leaf + canonical(body)))
    return as_line(body, proof)


def key_change(handovers: Sequence[Handover], lost: str | None, now: float) -> Json:
    return {
        "record": "key",
        "format_version": FORMAT_VERSION,
        "timestamp": iso_time(now),
        "lost": lost,
        "handovers": msgspec.to_builtins(list(handovers)),
    }


def as_line(body: Json, proof: Proof) -> bytes:
    return orjson.dumps(body | {"proof": msgspec.to_builtins(proof)}, option=orjson.OPT_APPEND_NEWLINE)


def split(value: Json) -> tuple[Json, Proof]:
    body = dict(value)
    try:
        return body, shaped(body.pop("proof", None), Proof)
    except msgspec.ValidationError as error:
        raise BadLineError(f"its proof is missing or malformed ({error})") from None


def check_entry(body: Json, proof: Proof) -> None:
    """That the line is what the key named in it signed. Its place in the log is the verifier's concern."""
    if body.get("record") == "erased":
        if proof.salt is not UNSET or proof.erasure is UNSET or not _is_erased(body, proof, proof.erasure):
            raise BadLineError("it claims to be erased, but the erasure is not signed")
    elif (
        proof.salt is UNSET or proof.erasure is not UNSET or not _has_hash(body, proof.salt, proof.body_hash)
    ):
        raise BadLineError("its content does not match its signed hash: it was edited")
    if not is_signed(proof.key, proof.signature, Purpose.ENTRY, proof.entry):
        raise BadLineError("its signature is wrong: it was edited")


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _is_erased(body: Json, proof: Proof, erasure: Erasure) -> bool:
    return is_signed(erasure.key, erasure.signature, Purpose.ERASURE, proof.leaf + canonical(body))


def _has_hash(body: Json, salt: str, expected: str) -> bool:
    """For what MetaYGN writes, sorted JSON is the canonical form and is made fifty times faster."""
    return any(
        sha256(bytes.fromhex(salt) + encode(body)).hexdigest() == expected for encode in (_sorted, canonical)
    )


def _sorted(body: Json) -> bytes:
    return orjson.dumps(body, option=orjson.OPT_SORT_KEYS)
