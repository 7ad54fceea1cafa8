"""A record names a folder, which means nothing on another machine. Its label signs the repository for it."""

import re

from metaygn_daemon.trajectories.signing import Purpose, Signer, is_signed

_LABEL = re.compile(r"(ed25519:[0-9a-f]{64}) ([0-9a-f]{128})")


def sign_label(signer: Signer, leaf: bytes, repository: str) -> str:
    """It names its key, which may be a later one than the record's."""
    return f"{signer.key} {signer.sign(Purpose.REPOSITORY, leaf + repository.encode())}"


def label_signer(label: str | None, leaf: bytes, repository: str | None) -> str | None:
    """The key that has signed this repository for this record, if any has."""
    parts = _LABEL.fullmatch(label or "")
    if parts is None or repository is None:
        return None
    key, signature = parts.groups()
    return key if is_signed(key, signature, Purpose.REPOSITORY, leaf + repository.encode()) else None
