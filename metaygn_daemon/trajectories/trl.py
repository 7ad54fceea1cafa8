"""Records as rows in TRL's conversational columns. A revision that no check judged gives no row."""

from collections.abc import Iterator
from typing import NamedTuple

from metaygn_daemon.trajectories import messages
from metaygn_daemon.trajectories.entries import Json

FORMATS = ("sft", "kto", "dpo")


class _Example(NamedTuple):
    round: int  # the prompt ends where this round's revision begins
    answers: dict[str, int]  # by column: the round whose revision goes there
    label: bool | None = None


class Rows:
    """Makes one format's rows, and keeps count of their lengths."""

    def __init__(self, form: str, *, max_chars: int | None = None, tool_calls: bool = False) -> None:
        self.lengths: list[int] = []  # of the prompt and its longest answer, in characters
        self.shortened = 0
        self.too_long = 0
        self._examples = {"sft": _sft_examples, "kto": _kto_examples, "dpo": _dpo_examples}[form]
        self._max_chars, self._tool_calls = max_chars or messages.WHOLE, tool_calls

    def __call__(self, record: Json, record_hash: str) -> Iterator[Json]:
        for example in self._examples(record):
            answers = {
                column: messages.answer(record, number, tool_calls=self._tool_calls)
                for column, number in example.answers.items()
            }
            prompt = self._prompt(record, example.round, max(map(messages.length, answers.values())))
            if prompt is None:
                self.too_long += 1
                continue
            row: Json = {"prompt": prompt, **answers}
            if example.label is not None:
                row["label"] = example.label
            if self._tool_calls:
                row["tools"] = messages.TOOLS
            yield row | _source(record, record_hash, example.round)

    def _prompt(self, record: Json, number: int, answer_length: int) -> list[Json] | None:
        """The longest that fits. An answer is never cut, since half an edit is a wrong one."""
        for tries, prompt in enumerate(messages.prompts(record, number, tool_calls=self._tool_calls)):
            length = messages.length(prompt) + answer_length
            if length <= self._max_chars:
                self.lengths.append(length)
                self.shortened += tries > 0
                return prompt
        return None


def _sft_examples(record: Json) -> Iterator[_Example]:
    """Prompt and completion, so that the failed attempts are context and never a target."""
    for number, good in _judged(record):
        if good:
            yield _Example(number, {"completion": number})


def _kto_examples(record: Json) -> Iterator[_Example]:
    for number, good in _judged(record):
        yield _Example(number, {"completion": number}, good)


def _dpo_examples(record: Json) -> Iterator[_Example]:
    """Each failed revision against the one that fixed the same failure, from where the failed one began."""
    labels, rounds = dict(_judged(record)), record["rounds"]
    last = len(rounds) - 1
    if not labels.pop(last, False):
        return
    for number in labels:
        same_failure = _signatures(rounds[number]) & _signatures(rounds[last])
        if same_failure and rounds[number]["revision"] != rounds[last]["revision"]:
            yield _Example(number, {"chosen": last, "rejected": number})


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


def _source(record: Json, record_hash: str, number: int) -> Json:
    return {
        "record_id": record["id"],
        "record_hash": record_hash,
        "round": number,
        "replayed": record["replayed"],
        "task_verified": record["outcome"]["task_verified"],
    }
