"""What the daemon and the worker say to each other: MessagePack frames, each preceded by its length."""

import msgspec
from msgspec import Struct

HEADER_SIZE = 4


class Request(Struct, array_like=True):
    number: int
    operation: str
    parameters: dict[str, str]
    body: bytes  # unparsed, so that a large one costs the daemon nothing
    secrets: tuple[str, ...] = ()  # those that the daemon knows


class Reply(Struct, array_like=True):
    number: int
    status: int
    body: bytes


def frame(message: Request | Reply) -> bytes:
    packed = msgspec.msgpack.encode(message)
    return len(packed).to_bytes(HEADER_SIZE) + packed
