"""The official SDKs through the real daemon, against strict upstreams."""

import json
import socket

import anthropic
import openai
import pytest

from tests.e2e.scripted_model import tool
from tests.proxy.chats import PROMPT, attempts, results_in
from tests.proxy.proxied import Proxied
from tests.proxy.upstream import Wire, refusing, signed, stalled_stream

STEPS = attempts(3)
CALLS = [tool(step.tool, **step.arguments) for step in STEPS]
HELLO = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Hello"}]}


def claude(proxy, **options):
    return anthropic.Anthropic(base_url=proxy.url, api_key="fake", **options)


def gpt(proxy, **options):
    return openai.OpenAI(base_url=f"{proxy.url}/v1", api_key="fake", **options)


@pytest.mark.parametrize("thinking", [False, True])
def test_an_agent_on_the_anthropic_sdk(proxy, thinking):
    proxy.anthropic.script([*(map(signed, CALLS) if thinking else CALLS), "Stuck."])
    client, messages = claude(proxy, max_retries=0), [{"role": "user", "content": PROMPT}]
    options = {
        "model": "m",
        "tools": [{"name": "Bash", "input_schema": {"type": "object"}}],
        "messages": messages,
    }
    options |= {"thinking": {"type": "adaptive"}} if thinking else {}
    for step in STEPS:
        with client.messages.stream(max_tokens=9, **options) as stream:
            reply = stream.get_final_message()
        result = {"type": "tool_result", "tool_use_id": reply.content[-1].id, "content": step.output}
        messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]
    assert client.messages.create(max_tokens=9, **options).content[0].text == "Stuck."
    assert client.messages.count_tokens(**options).input_tokens == 1200

    asked, counted = (request.body["messages"] for request in proxy.anthropic.requests[-2:])
    assert asked == counted
    label = "[MetaYGN shortened]" if thinking else "[MetaYGN pruned]"
    edited = [result.startswith(label) for result in results_in(asked)[::2]]
    assert edited == ([False, False, True, True] if thinking else [True, True, True, False])


def test_an_agent_on_the_openai_sdk(proxy):
    proxy.openai.script([*CALLS, "Stuck."])
    client, messages = gpt(proxy, max_retries=0), [{"role": "user", "content": PROMPT}]
    for step in STEPS:
        reply = client.chat.completions.create(model="m", messages=messages).choices[0].message
        messages += [reply, {"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": step.output}]
    chunks = list(
        client.chat.completions.create(
            model="m", messages=messages, stream=True, stream_options={"include_usage": True}
        )
    )
    assert (chunks[0].choices[0].delta.content, chunks[-1].usage.prompt_tokens) == ("Stuck.", 900)
    sent = proxy.openai.calls[-1].body["messages"]
    assert [result.startswith("[MetaYGN pruned]") for result in results_in(sent)[::2]] == [True] * 3 + [False]
    assert json.dumps(sent).count("[MetaYGN lock-in]") == 1


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    with Proxied(tmp_path_factory.mktemp("impatient"), stall_seconds=0.5) as running:
        yield running


def cut_answer(wire):
    wire.begin_stream()
    wire.send(b'{"id": "')
    wire.hang_up()


@pytest.mark.parametrize(
    "mishap",
    [
        refusing(429, "rate_limit_error"),
        refusing(529, "overloaded_error"),
        Wire.wait_for_hang_up,
        stalled_stream,
        Wire.hang_up,
        cut_answer,
    ],
    ids=["429", "529", "stall", "stall in mid-answer", "hang-up", "cut answer"],
)
def test_both_sdks_retry_after(impatient, mishap):
    impatient.anthropic.takeovers, impatient.openai.takeovers = [mishap], [mishap]
    for create in (claude(impatient).messages, gpt(impatient).chat.completions):
        answer = create.with_raw_response.create(**HELLO)
        assert (answer.status_code, answer.retries_taken > 0) == (200, True)


def test_both_sdks_retry_a_refused_connection(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        with Proxied(tmp_path, anthropic_upstream=url, openai_upstream=url) as proxy:
            for create in (claude(proxy, max_retries=1).messages, gpt(proxy, max_retries=1).chat.completions):
                with pytest.raises((anthropic.InternalServerError, openai.InternalServerError)) as failure:
                    create.create(**HELLO)
                assert f"MetaYGN's proxy: {url} cannot be reached." in failure.value.message
                assert failure.value.request.headers["x-stainless-retry-count"] == "1"
            assert proxy.get("/api/proxy")["upstream_problem"] == f"{url} cannot be reached"
