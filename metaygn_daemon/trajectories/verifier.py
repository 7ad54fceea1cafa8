"""Checking an export as it streams past, up to its first bad line."""

from collections.abc import Iterable

from msgspec import UNSET, Struct

from metaygn_daemon.trajectories.checkpoints import Checkpoint, read_checkpoint
from metaygn_daemon.trajectories.entries import (
    FORMAT_VERSION,
    TRAJECTORY_VERSION,
    BadLineError,
    Json,
    Proof,
    check_entry,
    split,
)
from metaygn_daemon.trajectories.lineage import Lineage
from metaygn_daemon.trajectories.lines import Line, parse
from metaygn_daemon.trajectories.order import Chain, Excerpt
from metaygn_daemon.trajectories.signing import fingerprint


class Problem(Struct, frozen=True):
    file: str
    line: int
    reason: str


class Report(Struct, kw_only=True):
    """With a problem, the counts are of the lines before it."""

    ok: bool = False
    problem: Problem | None = None
    records: int = 0
    demo_records: int = 0
    erased: int = 0
    signer: str | None = None  # a fingerprint
    signer_checked: bool = False
    earlier_signers: list[str] = []
    lost_signers: list[str] = []
    checkpoint: Checkpoint | None = None


class _EarlierLineError(BadLineError):
    """The fault showed only later."""

    def __init__(self, line: Line, reason: str) -> None:
        super().__init__(reason)
        self.line = line


def verify(lines: Iterable[Line], key: str | None = None, extends: Checkpoint | None = None) -> Report:
    verifier, line = _Verifier(key, extends), Line("", 0, "")
    report = verifier.report
    try:
        for line in lines:
            verifier.read(line)
        if report.checkpoint is None:
            line = line._replace(number=line.number + 1)
            raise BadLineError(
                "the checkpoint is missing: the file is cut off, or is not a whole rl2f export"
            )
    except BadLineError as error:
        line = error.line if isinstance(error, _EarlierLineError) else line
        report.problem = Problem(line.file, line.number, str(error))
    report.ok = report.problem is None
    return report


class _Verifier:
    def __init__(self, key: str | None, extends: Checkpoint | None) -> None:
        self.report = Report()
        self._lineage, self._extends = Lineage(key), extends
        self._order: Chain | Excerpt | None = None
        self._log: str | None = None
        self._first: Line | None = None
        self._last_loss: Line | None = None
        self._erasers: dict[str, Line] = {}  # keys that signed an erasure before the log came to them

    def read(self, line: Line) -> None:
        if self.report.checkpoint:
            raise BadLineError("it comes after the checkpoint, which must be the last line")
        self._first = self._first or line
        value = parse(line.text)
        if value.get("record") not in ("trajectory", "erased", "key", "checkpoint"):
            raise BadLineError("it is not a signed record: it was edited, or this is not an rl2f export")
        newest = TRAJECTORY_VERSION if value["record"] == "trajectory" else FORMAT_VERSION
        if value.get("format_version") not in range(1, newest + 1):
            raise BadLineError("its format_version is unknown: it was edited, or needs a newer MetaYGN")
        if value["record"] == "checkpoint":
            self._read_checkpoint(read_checkpoint(value))
        else:
            self._read_entry(*split(value), line)

    def _read_entry(self, body: Json, proof: Proof, line: Line) -> None:
        check_entry(body, proof)
        self._check_log(proof.log)
        if self._order is None:
            self._order = Chain(self._extends) if proof.inclusion is UNSET else Excerpt(proof.inclusion)
        self._order.check_place(proof)
        if body["record"] == "key":
            self._lineage.change(body, proof.key)
            self._last_loss = line if body["lost"] else self._last_loss
        self._expect_key(proof.key)
        self._order.add(proof)
        if proof.erasure is not UNSET:
            self._erasers.setdefault(proof.erasure.key, line)
        self.report.erased += body["record"] == "erased"
        self.report.records += body["record"] == "trajectory"
        self.report.demo_records += body.get("demo") is True

    def _read_checkpoint(self, checkpoint: Checkpoint) -> None:
        self._check_log(checkpoint.log)
        order = self._order or (Excerpt(None) if checkpoint.selection else Chain(self._extends))
        order.close(checkpoint)
        self._expect_key(checkpoint.key)
        self._check_trust()
        for key, line in self._erasers.items():
            if key not in self._lineage.keys:
                raise _EarlierLineError(line, "its erasure is signed with a key that this log never had")
        if checkpoint.erased != self.report.erased:
            raise BadLineError("the checkpoint counts a different number of erased records")
        if self._extends:
            self._check_extension(self._extends, checkpoint, order)
        report, lineage = self.report, self._lineage
        report.checkpoint, report.signer_checked = checkpoint, lineage.pinned is not None
        *report.earlier_signers, report.signer = map(fingerprint, lineage.keys)
        report.lost_signers = [fingerprint(key) for key in lineage.lost]

    def _check_log(self, log: str) -> None:
        self._log = self._log or log
        if log != self._log:
            raise BadLineError("it belongs to another log than the lines before it")

    def _expect_key(self, key: str) -> None:
        if key == self._lineage.pinned != self._lineage.current:
            self._check_trust()  # the trusted key turns up unannounced, so it is the others that are wrong
        self._lineage.expect(key)

    def _check_trust(self) -> None:
        lineage = self._lineage
        if not (lineage.pinned and lineage.keys and self._first) or lineage.trusted:
            return
        if lineage.pinned in lineage.keys and self._last_loss:
            raise _EarlierLineError(
                self._last_loss,
                f"the log passes to a key ({fingerprint(lineage.keys[-1])}) that yours did not vouch for. "
                "If its owner confirms that the old key was lost, verify with the new one",
            )
        raise _EarlierLineError(
            self._first,
            f"it is signed with another key ({fingerprint(lineage.keys[0])}) "
            f"than the one you gave ({fingerprint(lineage.pinned)})",
        )

    def _check_extension(self, old: Checkpoint, new: Checkpoint, order: Chain | Excerpt) -> None:
        if old.log != new.log:
            raise BadLineError("the earlier checkpoint belongs to another log")
        if old.size > new.size:
            raise BadLineError(
                f"the log is shorter ({new.size:,}) than at the earlier checkpoint ({old.size:,})"
            )
        if old.size and old.key not in self._lineage.keys:
            raise BadLineError("the earlier checkpoint is signed with a key that this log never had")
        if not order.extends(old, new):
            raise BadLineError("the log does not extend the earlier checkpoint: its history was rewritten")
