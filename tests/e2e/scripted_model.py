"""A model that says what it is told to, over the Anthropic, OpenAI and Google APIs.

A turn is a string, a block from `tool` or `thinking`, a list of those, a `Response`, or a function of the
request's body that returns one of them.
"""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple


def tool(name, /, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def thinking(text, signature="c2lnbmF0dXJl"):
    return {"type": "thinking", "thinking": text, "signature": signature}


class Request(NamedTuple):
    method: str
    path: str
    headers: Any
    body: Any

    @property
    def text(self):
        """Every string in the body, for looking up what the model was told."""
        return "\n".join(_strings(self.body))


class Response(NamedTuple):
    status: int
    body: Any
    content_type: str = "application/json"


class ScriptedModel:
    """Serves on `listener` until it is closed. Override `answer` to be another kind of upstream."""

    def __init__(self, listener):
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.input_tokens = 1200
        self._ids = itertools.count(1)
        self.script([])
        self._server = ThreadingHTTPServer(listener.getsockname(), _Handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket, self._server.model = listener, self
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def script(self, turns, subagent_turns=()):
        self._turns, self._subagent_turns = list(turns), list(subagent_turns)
        self.requests = []  # all of them
        self.calls = []  # those that took a turn

    def answer(self, request):
        self.requests.append(request)
        path = request.path.partition("?")[0]
        if path.endswith(("/count_tokens", ":countTokens")):
            return Response(200, {"input_tokens": self.input_tokens, "totalTokens": self.input_tokens})
        apis = {
            "/v1/messages": self._anthropic,
            "/responses": self._openai,
            "/chat/completions": self._chat,
            "enerateContent": self._google,
        }
        render = next((api for ending, api in apis.items() if path.endswith(ending)), None)
        if not (render and request.body):
            return Response(200 if request.method == "HEAD" else 404, "")
        turn = "ok"  # requests for a title or a route offer no tools, and take no turn
        if request.body.get("tools") or render == self._openai:
            self.calls.append(request)
            turns = self._subagent_turns if "x-claude-code-agent-id" in request.headers else self._turns
            turn = turns.pop(0) if turns else "End of script."
        if callable(turn):
            turn = turn(request.body)
        if isinstance(turn, Response):
            return turn
        blocks = turn if isinstance(turn, list) else [turn]
        return render(
            request, [{"type": "text", "text": b} if isinstance(b, str) else dict(b) for b in blocks]
        )

    def _anthropic(self, request, blocks):
        calls = [block for block in blocks if block["type"] == "tool_use"]
        for call in calls:
            call["id"] = f"toolu_{next(self._ids):024d}"
        ending = {"stop_reason": "tool_use" if calls else "end_turn"}
        usage = {"input_tokens": self.input_tokens, "output_tokens": 40}
        usage |= {"cache_read_input_tokens": 300, "cache_creation_input_tokens": 100}
        message = {"id": f"msg_{next(self._ids):024d}", "type": "message", "role": "assistant"}
        message |= {"model": request.body["model"], "content": [], "stop_reason": None, "usage": usage}
        if not request.body.get("stream"):
            return Response(200, message | ending | {"content": blocks})
        events = [{"type": "message_start", "message": message}]
        for index, block in enumerate(blocks):
            start, deltas = _in_pieces(block)
            events.append({"type": "content_block_start", "index": index, "content_block": block | start})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        return _stream(
            *events, {"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}
        )

    def _openai(self, _, blocks):
        response = {"id": f"resp_{next(self._ids)}"}
        items = [_openai_item(block, next(self._ids)) for block in blocks]
        usage = {
            "input_tokens": self.input_tokens,
            "output_tokens": 40,
            "total_tokens": self.input_tokens + 40,
        }
        return _stream(
            {"type": "response.created", "response": response},
            *({"type": "response.output_item.done", "item": item} for item in items),
            {"type": "response.completed", "response": response | {"usage": usage}},
        )

    def _chat(self, request, blocks):
        """A stream has its usage only for those who ask, as OpenAI's has."""
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        calls = [
            {
                "index": index,
                "id": f"call_{next(self._ids)}",
                "type": "function",
                "function": _function(block),
            }
            for index, block in enumerate(block for block in blocks if block["type"] == "tool_use")
        ]
        message = {"role": "assistant", "content": text or None} | ({"tool_calls": calls} if calls else {})
        ending = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
        usage = {"prompt_tokens": self.input_tokens, "completion_tokens": 40}
        usage["total_tokens"] = self.input_tokens + 40
        answer = {"id": f"chatcmpl-{next(self._ids)}", "created": 1, "model": request.body["model"]}
        if not request.body.get("stream"):
            whole = {"object": "chat.completion", "choices": [ending | {"message": message}], "usage": usage}
            return Response(200, answer | whole)
        answer["object"] = "chat.completion.chunk"
        chunks = [
            answer | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            answer | {"choices": [ending | {"delta": {}}]},
        ]
        if request.body.get("stream_options", {}).get("include_usage"):
            chunks.append(answer | {"choices": [], "usage": usage})
        stream = _stream(*chunks)
        return stream._replace(body=stream.body + "data: [DONE]\n\n")

    def _google(self, request, blocks):
        parts = [
            {"text": block["text"]}
            if block["type"] == "text"
            else {"functionCall": {"name": block["name"], "args": block["input"]}}
            for block in blocks
        ]
        usage = {"promptTokenCount": self.input_tokens, "candidatesTokenCount": 40}
        answer = {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": usage | {"totalTokenCount": self.input_tokens + 40},
        }
        return _stream(answer) if "stream" in request.path else Response(200, answer)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, json.loads(raw) if raw else None)
        status, body, content_type = self.server.model.answer(request)
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_HEAD = do_POST  # noqa: N815

    def log_message(self, *_):
        pass


def _in_pieces(block):
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": block["text"]}]
    if block["type"] == "thinking":
        return {"thinking": "", "signature": ""}, [
            {"type": "thinking_delta", "thinking": block["thinking"]},
            {"type": "signature_delta", "signature": block["signature"]},
        ]
    return {"input": {}}, [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]


def _openai_item(block, number):
    if block["type"] == "text":
        content = [{"type": "output_text", "text": block["text"]}]
        return {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
    call = {"call_id": f"call_{number}", "name": block["name"]}
    if "freeform" in block["input"]:  # as in tool("apply_patch", freeform="*** Begin Patch...")
        return call | {"type": "custom_tool_call", "input": block["input"]["freeform"]}
    return call | {"type": "function_call"} | _function(block)


def _function(block):
    return {"name": block["name"], "arguments": json.dumps(block["input"])}


def _stream(*events):
    frames = (
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    )
    return Response(200, "".join(frames), "text/event-stream")


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
