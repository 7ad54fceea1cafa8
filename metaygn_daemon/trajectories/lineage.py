"""Following a log from key to key, and deciding whether it ends in the hands of a trusted one."""

import msgspec
from msgspec import Struct

from metaygn_daemon.trajectories.entries import BadLineError, Json
from metaygn_daemon.trajectories.signing import Handover, PublicKey, fingerprint


class _KeyChange(Struct):
    lost: PublicKey | None
    handovers: list[Handover]


class Lineage:
    def __init__(self, pinned: str | None) -> None:
        self.pinned = pinned
        self.keys: list[str] = []  # in order of use
        self.lost: list[str] = []
        self.trusted = False  # the current key is the pinned one, or was handed the log by it

    @property
    def current(self) -> str | None:
        return self.keys[-1] if self.keys else None

    def expect(self, key: str) -> None:
        if self.current is None:
            self._move_to(key, vouched=False)
        elif key != self.current:
            raise BadLineError(
                f"it is signed with another key ({fingerprint(key)}) "
                f"than the lines before it ({fingerprint(self.current)})"
            )

    def change(self, body: Json, signer: str) -> None:
        try:
            change = msgspec.convert(body, _KeyChange)
        except msgspec.ValidationError as error:
            raise BadLineError(f"the change of key is malformed ({error})") from None
        if change.lost:
            self.expect(change.lost)
            self.lost.append(change.lost)
            self._move_to(change.handovers[0].old if change.handovers else signer, vouched=False)
        for handover in change.handovers:
            self.expect(handover.old)
            if not handover.is_genuine():
                raise BadLineError("the old key did not sign this handover")
            self._move_to(handover.new, vouched=True)
        self.expect(signer)

    def _move_to(self, key: str, *, vouched: bool) -> None:
        self.keys.append(key)
        self.trusted = key == self.pinned or (vouched and self.trusted)
