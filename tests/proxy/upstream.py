"""A scripted model that is as strict as the real APIs, and can misbehave on the wire."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler
from typing import Any, NamedTuple

from tests.e2e.scripted_model import Request, Response, ScriptedModel, thinking


def blocks_of(message):
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def as_cached(messages):
    """What the cache and the signatures see: neither cache markers nor the form of `content`."""
    return [
        message
        | {"content": [{k: v for k, v in b.items() if k != "cache_control"} for b in blocks_of(message)]}
        for message in messages
    ]


def signature(messages):
    return hashlib.sha256(json.dumps(as_cached(messages), sort_keys=True).encode()).hexdigest()


def signed(*blocks):
    """A turn that opens with thinking which is bound to all before it."""
    return lambda body: [thinking("Let me see.", signature(body["messages"])), *blocks]


def broken_rule(messages):
    """Why the Messages API would refuse these, if it would."""
    waiting = []
    for index, message in enumerate(messages):
        blocks = blocks_of(message)
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if sorted(answered) != sorted(waiting):
            return f"messages.{index}: each tool_use needs its tool_result in the next message"
        if any(block["type"] != "tool_result" for block in blocks[: len(answered)]):
            return f"messages.{index}: tool_result blocks must come first"
        if not blocks or any(block["type"] == "text" and not block["text"] for block in blocks):
            return f"messages.{index}: content must not be empty"
        if any(b["type"] == "thinking" and b["signature"] != signature(messages[:index]) for b in blocks):
            return f"messages.{index}: Invalid `signature` in `thinking` block"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
    return "the last tool_use has no tool_result" if waiting else None


def broken_chat_rule(messages):
    waiting = []
    for index, message in enumerate(messages):
        if message["role"] == "tool" and message["tool_call_id"] in waiting:
            waiting.remove(message["tool_call_id"])
        elif waiting or message["role"] == "tool":
            return f"messages.{index}: tool messages must answer the tool_calls before them"
        else:
            waiting = [call["id"] for call in message.get("tool_calls") or ()]
            for call in message.get("tool_calls") or ():
                json.loads(call["function"]["arguments"])
    return "the last tool call has no answer" if waiting else None


class Received(NamedTuple):
    method: str
    path: str
    headers: Any
    raw: bytes


class StrictModel(ScriptedModel):
    """A function in `takeovers` gets the next request's `Wire`, and answers in the model's place."""

    def __init__(self, listener):
        super().__init__(listener)
        self._server.RequestHandlerClass = Wire
        self.rejections, self.received, self.takeovers = [], [], []

    def answer(self, request):
        chat = request.path.endswith("/chat/completions")
        messages = (request.body or {}).get("messages", [])
        if problem := (broken_chat_rule if chat else broken_rule)(messages):
            self.rejections.append(problem)
            return Response(
                400, {"type": "error", "error": {"type": "invalid_request_error", "message": problem}}
            )
        return self._local_chat(request) if chat else super().answer(request)

    def _local_chat(self, request):
        self.calls.append(request)
        turn = self._turns.pop(0) if self._turns else "End of script."
        message = {"role": "assistant", "content": turn}
        if isinstance(turn, dict):  # the same id each time, as some local servers give
            function = {"name": turn["name"], "arguments": json.dumps(turn["input"])}
            call = {"index": 0, "id": "call_0", "type": "function", "function": function}
            message |= {"content": None, "tool_calls": [call]}
        answer = {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": request.body["model"],
        }
        usage = {
            "prompt_tokens": 900,
            "completion_tokens": 30,
            "prompt_tokens_details": {"cached_tokens": 600},
        }
        choice = {"index": 0, "finish_reason": "tool_calls" if isinstance(turn, dict) else "stop"}
        if not request.body.get("stream"):
            return Response(200, answer | {"choices": [choice | {"message": message}], "usage": usage})
        answer["object"] = "chat.completion.chunk"
        chunks = [{"choices": [choice | {"delta": message}], "usage": None}, {"choices": [], "usage": usage}]
        frames = [*(json.dumps(answer | chunk) for chunk in chunks), "[DONE]"]
        return Response(200, "".join(f"data: {frame}\n\n" for frame in frames), "text/event-stream")


class Wire(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 60

    def do_POST(self):
        model = self.server.model
        self.raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        model.received.append(Received(self.command, self.requestline.split()[1], self.headers, self.raw))
        if model.takeovers:
            model.takeovers.pop(0)(self)
            return
        request = Request(self.command, self.path, self.headers, json.loads(self.raw) if self.raw else None)
        status, body, content_type = model.answer(request)
        self.reply(
            status,
            (body if isinstance(body, str) else json.dumps(body)).encode(),
            ("Content-Type", content_type),
        )

    do_GET = do_HEAD = do_DELETE = do_POST  # noqa: N815

    def reply(self, status, content=b"", *headers):
        self._head(status, *headers, ("Content-Length", len(content)))
        self.wfile.write(content)

    def begin_stream(self, *headers):
        self._head(200, ("Content-Type", "text/event-stream"), ("Transfer-Encoding", "chunked"), *headers)

    def send(self, piece):
        """An empty piece ends the stream."""
        self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def hang_up(self):
        self.close_connection = True

    def wait_for_hang_up(self):
        assert self.rfile.read(1) == b""
        self.hang_up()

    def log_message(self, *_):
        pass

    def _head(self, status, *headers):
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()


def refusing(status, kind):
    body = json.dumps({"type": "error", "error": {"type": kind, "message": "Try later."}}).encode()
    return lambda wire: wire.reply(
        status, body, ("Content-Type", "application/json"), ("retry-after-ms", "1")
    )


MESSAGE_START = (
    b'event: message_start\ndata: {"type":"message_start","message":{"id":"msg_cut","type":"message",'
    b'"role":"assistant","model":"m","content":[],"usage":{"input_tokens":7,"output_tokens":1}}}\n\n'
    b'event: content_block_start\ndata: {"type":"content_block_start","index":0,'
    b'"content_block":{"type":"text","text":""}}\n\n'
)


def cut_stream(wire):
    wire.begin_stream()
    wire.send(MESSAGE_START)
    wire.hang_up()


def stalled_stream(wire):
    wire.begin_stream()
    wire.send(MESSAGE_START)
    wire.wait_for_hang_up()
