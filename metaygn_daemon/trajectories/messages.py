"""A record as chat messages, with its actions written out as text or made as tool calls."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

from metaygn_daemon.model.text import head_and_tail, without_escapes
from metaygn_daemon.trajectories.entries import Json
from metaygn_daemon.trajectories.prose import (
    action_text,
    actions_text,
    error_text,
    result_text,
    without_markup,
)

NOT_KEPT = "[output not kept]"
WHOLE = sys.maxsize
# The lengths to which each text in a prompt is clipped, one after another, until the prompt fits.
_CLIPS = (WHOLE, 3000, 1500, 750)
_LAST_CLIP = 300


def _tool(name: str, description: str, parameter: str) -> Json:
    """Both name their parameter alike, or a columnar loader would give each call the other's too, as null."""
    properties = {"input": {"type": "string", "description": parameter}}
    parameters = {"type": "object", "properties": properties, "required": ["input"]}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


# A record keeps what a call did, not its arguments, so every client's tools become these two.
TOOLS = [
    _tool("shell", "Run a command in the project.", "The command line."),
    _tool("edit", "Change files.", "The change, as a diff."),
]


class Step(NamedTuple):
    """What the agent did, and what it heard back."""

    actions: list[Json]
    error: Json
    critique: str


def prompts(record: Json, number: int, *, tool_calls: bool) -> Iterator[list[Json]]:
    """What came before a round's revision: in full, then ever shorter. The goal and the last error stay."""
    goal, steps = without_markup(record["goal"] or "").strip(), _steps(record, number)
    for clip in _CLIPS:
        yield _prompt(goal, steps, clip, tool_calls=tool_calls)
    for first in range(1, len(steps)):
        yield _prompt(goal, steps[first:], _CLIPS[-1], tool_calls=tool_calls)
    yield _prompt(goal, steps[-1:], _LAST_CLIP, tool_calls=tool_calls)


def answer(record: Json, number: int, *, tool_calls: bool) -> list[Json]:
    """One turn, so that no tool's output is ever a target."""
    actions = record["rounds"][number]["revision"]
    if tool_calls:
        return [_calling([_call(*_tool_and_input(action)) for action in actions])]
    return [{"role": "assistant", "content": actions_text(actions)}]


def length(messages: list[Json]) -> int:
    """In characters, without what a chat template adds."""
    calls = (call for message in messages for call in message.get("tool_calls", ()))
    said = sum(len(message["content"]) for message in messages)
    return said + sum(len(call["function"]["arguments"]["input"]) for call in calls)


def _steps(record: Json, last: int) -> list[Step]:
    steps, actions = [], record["initial_actions"]
    for item in record["rounds"][: last + 1]:
        error = item["error"] | {"output": without_markup(item["error"]["output"])}
        # The critiques of a replayed session were written afterwards.
        was_heard = item["critique"] and not record["replayed"]
        steps.append(Step(actions, error, item["critique"]["text"] if was_heard else ""))
        actions = item["revision"]
    return steps


def _prompt(goal: str, steps: list[Step], clip: int, *, tool_calls: bool) -> list[Json]:
    """It begins with the user, and no two texts in a row have one role, as every chat template demands."""
    messages: list[Json] = []
    _say(messages, "user", _clipped(goal, clip))
    for step in steps:
        if tool_calls and messages:
            messages += _calls_and_results(step, clip)
        else:
            speaker = "assistant" if messages else "user"
            _say(messages, speaker, _clipped(actions_text(step.actions), clip))
            _say(messages, "user", _clipped(error_text(step.error), clip))
        _say(messages, "user", without_escapes(step.critique))
    return messages


def _say(messages: list[Json], role: str, text: str) -> None:
    if not text:
        return
    if messages and messages[-1]["role"] == role:
        messages[-1]["content"] += "\n\n" + text
    else:
        messages.append({"role": role, "content": text})


def _calls_and_results(step: Step, clip: int) -> list[Json]:
    calls = [_tool_and_input(action) for action in step.actions]
    failing = ("shell", step.error["command"])
    if calls[-1:] != [failing]:
        calls.append(failing)
    outputs = [NOT_KEPT] * (len(calls) - 1) + [_clipped(result_text(step.error), clip)]
    results = [
        {"role": "tool", "name": tool, "content": output}
        for (tool, _), output in zip(calls, outputs, strict=True)
    ]
    return [_calling([_call(tool, _clipped(text, clip)) for tool, text in calls]), *results]


def _tool_and_input(action: Json) -> tuple[str, str]:
    if action["command"]:
        return "shell", action["command"]
    return "edit", action["diff"] or action_text(action)


def _calling(calls: list[Json]) -> Json:
    return {"role": "assistant", "content": "", "tool_calls": calls}


def _call(tool: str, text: str) -> Json:
    return {"type": "function", "function": {"name": tool, "arguments": {"input": text}}}


def _clipped(text: str, clip: int) -> str:
    return head_and_tail(without_escapes(text), clip)
