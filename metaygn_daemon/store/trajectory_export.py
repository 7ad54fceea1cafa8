"""A log, or part of one, as a stream of lines in one of the export formats."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from hashlib import sha256
from typing import Literal

import msgspec
import orjson
from msgspec import Struct

from metaygn_daemon.model.episodes import Ending
from metaygn_daemon.model.errors import BadInputError, MetaygnError
from metaygn_daemon.model.text import one_line
from metaygn_daemon.store.proven_fixes import ProvenFix
from metaygn_daemon.store.trajectories import TrajectoryLog
from metaygn_daemon.trajectories import atif, entries, trl
from metaygn_daemon.trajectories.checkpoints import Checkpoint, Consistency, Selection
from metaygn_daemon.trajectories.lines import Line
from metaygn_daemon.trajectories.verifier import Report, verify

Format = Literal["rl2f", "sft", "kto", "dpo", "atif", "tasks"]


class Filter(Struct, frozen=True, kw_only=True, omit_defaults=True):
    project: str | None = None  # a folder, with all that is inside it
    since: str | None = None
    until: str | None = None
    outcome: tuple[Ending, ...] = ()
    session_id: str | None = None

    def as_recorded(self, log: TrajectoryLog) -> "Filter":
        """With the project and the times spelt as records spell them."""
        return Filter(
            project=log.hide_home(self.project.rstrip("/")) if self.project else None,
            since=_moment(self.since, time.min) if self.since else None,
            until=_moment(self.until, time.max) if self.until else None,
            outcome=self.outcome,
            session_id=self.session_id,
        )

    def sql(self) -> tuple[str, list[object]]:
        tests: dict[str, object] = {
            "instr(project || '/', ? || '/') = 1": self.project,
            "session_id = ?": self.session_id,
            "timestamp >= ?": self.since,
            "timestamp <= ?": self.until,
            "instr(?, ending)": " ".join(self.outcome),
        }
        used = {test: value for test, value in tests.items() if value}
        return " AND ".join(["kind = 'trajectory'", *used]), list(used.values())


class Export:
    """Iterate once for the lines. It covers the log as it was when the export was made."""

    def __init__(
        self,
        trajectories: TrajectoryLog,
        form: Format,
        wanted: Filter,
        *,
        demo: bool = False,
        extends: Checkpoint | None = None,
        max_chars: int | None = None,
        tool_calls: bool = False,
    ) -> None:
        self.records = self.rows = 0  # so far
        self.unusable_fixes: list[ProvenFix] = []
        self.trl = None
        if form in trl.FORMATS:
            self.trl = trl.Rows(form, max_chars=max_chars, tool_calls=tool_calls)
        elif max_chars or tool_calls:
            raise BadInputError("a length and tool calls can be chosen only for sft, kto and dpo.")
        self._fixes, self._demo = trajectories.fixes, demo
        self._form, self._filter = form, wanted.as_recorded(trajectories)
        self._log = trajectories.log(demo=demo)
        self._head, self._signer = trajectories.signed_head(demo=demo)
        self._tree = self._log.tree()
        self._consistency = self._consistency_with(extends) if extends else None

    def __iter__(self) -> Iterator[bytes]:
        if self._form == "tasks":
            return self._tasks()
        if self._form != "rl2f":
            return self._training_rows()
        return self._complete() if self._filter == Filter() else self._filtered()

    def _complete(self) -> Iterator[bytes]:
        erased = 0
        for row in self._log.rows(range(self._head.size)):
            self.records += row["kind"] == "trajectory"
            erased += row["kind"] == "erased"
            yield row["line"]
        yield self._checkpoint(erased, None)

    def _filtered(self) -> Iterator[bytes]:
        """Changes of key come too, or the records on either side of one could not be trusted together."""
        size, (condition, values) = self._head.size, self._filter.sql()
        root, count, leaves = self._tree.root(size).hex(), 0, sha256()
        for row in self._log.rows(range(size), f"kind = 'key' OR {condition}", *values):
            body, proof = entries.split(orjson.loads(row["line"]))
            path = [node.hex() for node in self._tree.inclusion_path(proof.index, size)]
            proof.inclusion = entries.Inclusion(count, size, root, path)
            count += 1
            leaves.update(proof.leaf)
            self.records += row["kind"] == "trajectory"
            yield entries.as_line(body, proof)
        yield self._checkpoint(0, Selection(msgspec.to_builtins(self._filter), count, leaves.hexdigest()))

    def _training_rows(self) -> Iterator[bytes]:
        """These rows carry no signature of their own, so each record is checked before it is used."""
        rows_of = self.trl or atif.atif_rows
        condition, values = self._filter.sql()
        for row in self._log.rows(range(self._head.size), condition, *values):
            try:
                body, proof = entries.split(orjson.loads(row["line"]))
                entries.check_entry(body, proof)
            except (entries.BadLineError, ValueError, TypeError) as error:
                raise MetaygnError(
                    f"record {row['position']} in the database is damaged ({error}). "
                    "Restore the database, or leave the record out with --since and --until."
                ) from None
            self.records += 1
            for item in rows_of(body, proof.leaf.hex()):
                self.rows += 1
                yield orjson.dumps(item, option=orjson.OPT_APPEND_NEWLINE)

    def _tasks(self) -> Iterator[bytes]:
        if self._demo:
            return
        condition, values = self._filter.sql()
        for fix in self._fixes.matching(condition, *values):
            if fix.instance is None:
                self.unusable_fixes.append(fix)
            else:
                self.rows += 1
                yield fix.instance

    def _checkpoint(self, erased: int, selection: Selection | None) -> bytes:
        whole = self._log.checkpoint(self._head, self._signer)
        checkpoint = msgspec.structs.replace(
            whole, erased=erased, selection=selection, consistency=self._consistency
        )
        return checkpoint.signed_line(self._signer)

    def _consistency_with(self, old: Checkpoint) -> Consistency:
        size = self._head.size
        if old.log != self._head.id or old.size > size or self._tree.root(old.size).hex() != old.root:
            raise BadInputError(
                "this log does not extend that checkpoint. Name an export made from this home."
            )
        return Consistency(
            old.size, old.root, [node.hex() for node in self._tree.consistency_path(old.size, size)]
        )


def verify_log(trajectories: TrajectoryLog, *, demo: bool = False) -> Report:
    """The database's own log, against this home's key."""
    lines = enumerate(Export(trajectories, "rl2f", Filter(), demo=demo), 1)
    key = trajectories.signed_head()[1].key
    return verify((Line("", number, line.decode(errors="replace").strip()) for number, line in lines), key)


def _moment(text: str, time_of_day: time) -> str:
    """A day alone includes all of that day. Without a zone, the time is UTC, as in records."""
    try:
        is_day = len(text) <= len("2026-01-31")
        moment = (
            datetime.combine(date.fromisoformat(text), time_of_day)
            if is_day
            else datetime.fromisoformat(text)
        )
        in_utc = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise BadInputError(
            f'"{one_line(text, 40)}" is not a date. Write it as 2026-01-31 or 2026-01-31T09:30:00+01:00.'
        ) from None
    return in_utc.isoformat(timespec="milliseconds").replace("+00:00", "Z")
