"""The signing key's file. It also holds the handovers from earlier keys, so a rotation is one write."""

import secrets
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.text import UndecodableError, decode_file
from metaygn_daemon.store.home import Home, write_private
from metaygn_daemon.trajectories.signing import Handover, Hash, Signer


class _KeyFile(Struct, frozen=True):
    private_key: Hash
    handovers: tuple[Handover, ...] = ()  # oldest first


class Keyring(NamedTuple):
    signer: Signer
    handovers: tuple[Handover, ...]


def key_file(home: Home) -> Path:
    return home.data / "signing.key"


def load_keyring(home: Home) -> Keyring:
    """Makes a key if there is none. A damaged one is never replaced, since it may yet be restored."""
    path = key_file(home)
    if not path.exists():
        write_private(path, msgspec.json.encode(_KeyFile(secrets.token_hex(32))) + b"\n", replace=False)
    try:
        saved = msgspec.json.decode(decode_file(path.read_bytes(), path), type=_KeyFile)
    except (msgspec.DecodeError, UndecodableError):
        raise MetaygnError(
            f"the signing key in {path} is damaged. Restore it from a backup, or remove it to get a new key."
        ) from None
    return Keyring(Signer(bytes.fromhex(saved.private_key)), saved.handovers)


def rotate_key(home: Home) -> None:
    """The old key vouches for the new one and is then destroyed."""
    old, seed = load_keyring(home), secrets.token_bytes(32)
    handovers = (*old.handovers, old.signer.hand_over(Signer(seed).key))
    write_private(key_file(home), msgspec.json.encode(_KeyFile(seed.hex(), handovers)) + b"\n")
