"""Records as rows in TRL's conversational columns. A revision that no check judged gives no row."""

from collections.abc import Iterator

from metaygn_daemon.trajectories.entries import Json
from metaygn_daemon.trajectories.prose import actions_text, error_text


def sft_rows(record: Json, record_hash: str) -> Iterator[Json]:
    """Prompt and completion, so that the failed attempts are context and never a target."""
    for number, good in _judged(record):
        if good:
            row = {"prompt": _prompt(record, number), "completion": _answer(record, number)}
            yield row | _source(record, record_hash, number)


def kto_rows(record: Json, record_hash: str) -> Iterator[Json]:
    for number, good in _judged(record):
        row = {"prompt": _prompt(record, number), "completion": _answer(record, number), "label": good}
        yield row | _source(record, record_hash, number)


def dpo_rows(record: Json, record_hash: str) -> Iterator[Json]:
    """Each failed revision against the one that fixed the same failure, from where the failed one began."""
    labels, rounds = dict(_judged(record)), record["rounds"]
    last = len(rounds) - 1
    if not labels.pop(last, False):
        return
    chosen = _answer(record, last)
    for number in labels:
        rejected = _answer(record, number)
        if _signatures(rounds[number]) & _signatures(rounds[last]) and rejected != chosen:
            row = {"prompt": _prompt(record, number), "chosen": chosen, "rejected": rejected}
            yield row | _source(record, record_hash, number)


def _judged(record: Json) -> Iterator[tuple[int, bool]]:
    """The rounds whose revision is known to be good or bad."""
    rounds, outcome = record["rounds"], record["outcome"]
    if outcome["check_passed"] is None:  # a stopped call: no check ran
        return
    for number, item in enumerate(rounds[:-1]):
        changed = any(action["paths"] or action["diff"] for action in item["revision"])
        # One that cleared some of the failures is part of the fix, not a mistake.
        if changed and _signatures(item) <= _signatures(rounds[number + 1]):
            yield number, False
    if rounds[-1]["revision"] and outcome["ending"] in ("fixed", "tampered"):
        yield len(rounds) - 1, outcome["success"]


def _signatures(item: Json) -> set[str]:
    return {failure["signature"] for failure in item["error"]["failures"]}


def _prompt(record: Json, upto: int) -> list[Json]:
    """Turns alternate and begin with the user, as every chat template accepts."""
    turns = [("user", record["goal"]), ("assistant" if record["goal"] else "user", record["initial_attempt"])]
    for item in record["rounds"][: upto + 1]:
        turns += [
            ("user", error_text(item["error"])),
            ("user", item["critique"] and item["critique"]["text"]),
            ("assistant", actions_text(item["revision"])),
        ]
    messages: list[Json] = []
    for role, content in turns[:-1]:
        if content and messages and messages[-1]["role"] == role:
            messages[-1]["content"] += "\n\n" + content
        elif content:
            messages.append({"role": role, "content": content})
    return messages


def _answer(record: Json, number: int) -> list[Json]:
    return [{"role": "assistant", "content": actions_text(record["rounds"][number]["revision"])}]


def _source(record: Json, record_hash: str, number: int) -> Json:
    return {
        "record_id": record["id"],
        "record_hash": record_hash,
        "round": number,
        "replayed": record["replayed"],
        "task_verified": record["outcome"]["task_verified"],
    }
