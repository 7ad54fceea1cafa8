"""The last line of an export: a signed statement of the whole log, and of which part of it came before."""

from collections import deque
from pathlib import Path
from typing import Any

import msgspec
import orjson
from msgspec import Struct

from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.trajectories.entries import FORMAT_VERSION, BadLineError, Json, LogId
from metaygn_daemon.trajectories.lines import parse, read_lines
from metaygn_daemon.trajectories.signing import (
    Count,
    Hash,
    PublicKey,
    Purpose,
    Signature,
    Signer,
    canonical,
    is_signed,
    shaped,
)


class Selection(Struct, frozen=True):
    filter: dict[str, Any]  # what the exporter asked for
    lines: Count
    hash: Hash  # of the lines' leaf hashes, in order


class Consistency(Struct, frozen=True):
    """That the log grew from an earlier checkpoint by appending."""

    size: Count
    root: Hash
    path: list[Hash]


class Checkpoint(Struct, frozen=True, kw_only=True, tag_field="record", tag="checkpoint"):
    format_version: int = FORMAT_VERSION
    timestamp: str
    log: LogId
    size: Count
    root: Hash
    erased: Count  # lines of this export
    selection: Selection | None = None  # None when every entry is there
    consistency: Consistency | None = None
    key: PublicKey

    def signed_line(self, signer: Signer) -> bytes:
        body = msgspec.to_builtins(self)
        signature = signer.sign(Purpose.CHECKPOINT, canonical(body))
        return orjson.dumps(body | {"signature": signature}, option=orjson.OPT_APPEND_NEWLINE)


def read_checkpoint(value: Json) -> Checkpoint:
    body = dict(value)
    try:
        signature = msgspec.convert(body.pop("signature", None), Signature)
        checkpoint = shaped(body, Checkpoint)
    except msgspec.ValidationError as error:
        raise BadLineError(f"the checkpoint is malformed ({error})") from None
    if not is_signed(checkpoint.key, signature, Purpose.CHECKPOINT, canonical(body)):
        raise BadLineError("the checkpoint's signature is wrong: it was edited")
    return checkpoint


def last_checkpoint(path: Path) -> Checkpoint:
    """Of an earlier export, or of a file that holds only its last line."""
    with path.open("rb") as file:
        last = deque(read_lines(file, str(path)), maxlen=1)
    try:
        return read_checkpoint(parse(last[0].text) if last else {})
    except BadLineError as error:
        raise BadInputError(f"{path} does not end in a checkpoint: {error}. Name an rl2f export.") from None
