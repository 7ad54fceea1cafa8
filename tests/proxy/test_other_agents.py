"""Agents that flag no error, and word their results each in its own way."""

import json

import pytest

from metaygn_daemon.proxy.dialects import Api, read_conversation
from metaygn_daemon.proxy.tools import read_call, read_result
from metaygn_daemon.proxy.usage import UsageChunkFilter
from tests.e2e.scripted_model import Request, ScriptedModel
from tests.proxy.chats import Chat, Step, run_tests
from tests.proxy.proxied import Proxied
from tests.support import eventually

FIRST = "    return a * b  # a first attempt, at a length that is worth a stub of one line"
SECOND = "    return b * a  # a second attempt, at a length that is worth a stub of one line"
STREAMED = {"model": "m", "stream": True, "messages": [{"role": "user", "content": "Hello."}]}


def edit(old, new, output):
    return Step("edit", {"filePath": "/work/error.py", "oldString": old, "newString": new}, output)


def new_texts(bench, second_result):
    """What is left of two edits, of which the second would replace the first."""
    first, second = edit("a - b", FIRST, "Edit applied successfully."), edit(FIRST, SECOND, second_result)
    third, fourth = (edit("x", f"y{number}", "Edit applied successfully.") for number in range(2))
    steps = [run_tests(), first, run_tests(), second, third, run_tests(), fourth, run_tests()]
    chat = Chat(bench, Api.OPENAI, session=None).play(steps)
    assert "[MetaYGN pruned]" in json.dumps(chat.last)
    calls = [call["function"] for message in chat.last for call in message.get("tool_calls", ())]
    return [json.loads(call["arguments"])["newString"] for call in calls if call["name"] == "edit"][:2]


@pytest.mark.parametrize(
    "result",
    [
        "No match found: old_str not found in /work/error.py; no changes made; you might want to try again",
        "Could not find oldString in the file. It must match exactly, including whitespace.",
    ],
)
def test_an_edit_that_failed_replaces_nothing(bench, result):
    assert new_texts(bench, result) == [FIRST, "[MetaYGN pruned] Text of an edit that did not apply."]


@pytest.mark.parametrize(
    "result",
    ["", "Le texte est introuvable.", "The file was not updated.", "0 occurrences replaced", "updated.py?"],
)
def test_an_edit_of_unknown_outcome_is_left_whole_and_replaces_nothing(bench, result):
    assert new_texts(bench, result) == [FIRST, SECOND]


@pytest.mark.parametrize(
    "result",
    [
        "File /work/error.py updated with changes.",
        "Edit applied successfully.\n\nLSP errors detected in this file",
        "The file /work/error.py has been updated successfully. (no need to read it back)",
    ],
)
def test_an_edit_that_applied_replaces_the_one_before(bench, result):
    assert new_texts(bench, result) == ["[MetaYGN pruned] Text that a later edit replaced.", SECOND]


@pytest.mark.parametrize("after", ["", '\n\nTool "bash" succeeded. Additional guidance:\n' + "Look. " * 99])
def test_copilots_exit_status_is_read(bench, after):
    chat = Chat(bench, Api.OPENAI)
    chat.write(Step("bash", {"command": "make"}, f"Stop.\n<shellId: 12 completed with exit code 2>{after}"))
    conversation = read_conversation(Api.OPENAI, json.dumps(chat.body).encode())
    (exchange,) = conversation.exchanges

    result = read_result(read_call(conversation, exchange, "/"), exchange, flags_failures=False)

    assert (result.output, result.exit_code, result.failed) == ("Stop.", 2, True)


def as_openai(wire):
    """It gives a stream's usage only on request."""
    answer = ScriptedModel.answer(wire.server.model, Request("POST", wire.path, {}, json.loads(wire.raw)))
    wire.reply(200, answer.body.encode(), ("Content-Type", answer.content_type))


def test_a_stream_is_counted_though_its_client_did_not_ask_and_is_not_shown_the_count(proxy):
    proxy.openai.takeovers = [as_openai]
    proxy.hook({"session_id": "unasked", "hook_event_name": "SessionStart"})

    answer = proxy.send(
        "POST", "/v1/chat/completions", json.dumps(STREAMED), {"X-Opencode-Session-Id": "unasked"}
    )

    assert b"usage" not in answer.content
    assert answer.content.count(b"data: ") == 3
    assert answer.content.endswith(b"data: [DONE]\n\n")
    assert eventually(lambda: proxy.get("/api/sessions/unasked")["tokens"]) == 1240


def test_an_upstream_that_refuses_the_option_gets_the_clients_own_request_from_then_on(tmp_path):
    def refuse(wire):
        wire.reply(422, b'{"detail": "stream_options: extra inputs are not permitted"}')

    with Proxied(tmp_path) as proxy:
        proxy.openai.takeovers = [refuse]
        answers = [proxy.send("POST", "/v1/chat/completions", json.dumps(STREAMED)) for _ in range(2)]

    assert [answer.status for answer in answers] == [200, 200]
    assert [b"stream_options" in request.raw for request in proxy.openai.received] == [True, False, False]


@pytest.mark.parametrize("size", [1, 5, 999])
@pytest.mark.parametrize("gap", [b"\n\n", b"\r\n\r\n"])
def test_only_the_chunk_of_usage_is_taken_out_however_the_stream_is_cut(gap, size):
    kept = b'data: {"choices": [{"delta": {}}], "usage": {"prompt_tokens": 1}}' + gap
    stream = kept + b'data: {"choices": [], "usage": {"prompt_tokens": 1}}' + gap + b"data: [DONE]"
    pieces = [stream[start : start + size] for start in range(0, len(stream), size)]

    assert b"".join(map(UsageChunkFilter().feed, [*pieces, b""])) == kept + b"data: [DONE]"
