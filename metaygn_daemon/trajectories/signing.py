"""Ed25519 keys and signatures over canonical JSON (RFC 8785)."""

from enum import Enum
from functools import lru_cache
from hashlib import sha256
from typing import Annotated, Any, TypeVar

import msgspec
import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from msgspec import Meta, Struct

KEY_PREFIX = "ed25519:"

T = TypeVar("T")

# Each value has one spelling, so that no edit can leave its meaning alone.
Hash = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Signature = Annotated[str, Meta(pattern=r"\A[0-9a-f]{128}\Z")]
PublicKey = Annotated[str, Meta(pattern=r"\Aed25519:[0-9a-f]{64}\Z")]
Count = Annotated[int, Meta(ge=0, lt=2**53)]


class Purpose(Enum):
    """Signed ahead of the message, so that a signature made for one purpose serves no other."""

    ENTRY = b"metaygn/1/entry\n"
    ERASURE = b"metaygn/1/erasure\n"
    HANDOVER = b"metaygn/1/handover\n"
    CHECKPOINT = b"metaygn/1/checkpoint\n"
    REPOSITORY = b"metaygn/1/repository\n"  # that an entry is of a repository, as a team is told


class Handover(Struct, frozen=True):
    """A key's signed word that another key succeeds it."""

    old: PublicKey
    new: PublicKey
    signature: Signature

    def is_genuine(self) -> bool:
        return is_signed(self.old, self.signature, Purpose.HANDOVER, self.new.encode())


class Signer:
    def __init__(self, seed: bytes) -> None:
        self._private = Ed25519PrivateKey.from_private_bytes(seed)
        self.key = KEY_PREFIX + self._private.public_key().public_bytes_raw().hex()

    def sign(self, purpose: Purpose, message: bytes) -> str:
        return self._private.sign(purpose.value + message).hex()

    def hand_over(self, successor: str) -> Handover:
        return Handover(self.key, successor, self.sign(Purpose.HANDOVER, successor.encode()))


def is_signed(key: str, signature: str, purpose: Purpose, message: bytes) -> bool:
    try:
        _public_key(key).verify(bytes.fromhex(signature), purpose.value + message)
    except InvalidSignature:
        return False
    return True


def fingerprint(key: str) -> str:
    return "SHA256:" + sha256(_public_key(key).public_bytes_raw()).hexdigest()[:32]


def canonical(value: Any) -> bytes:
    return rfc8785.dumps(value)


def shaped(value: Any, shape: type[T]) -> T:
    """Strictly, except that 1.0 is 1, as it is to canonical JSON. Raises msgspec.ValidationError."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError:
        return msgspec.json.decode(canonical(value), type=shape)


@lru_cache(maxsize=16)
def _public_key(key: str) -> Ed25519PublicKey:
    return Ed25519PublicKey.from_public_bytes(bytes.fromhex(key.removeprefix(KEY_PREFIX)))
