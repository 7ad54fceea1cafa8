"""Carries one hook event from an agent to the daemon, and the reply back. Starts a daemon that is down.

    relay.py DATA_FOLDER SETTINGS_FILE CLIENT EVENT [--unless FILE]... [--http-hooks-in FILE] [--failed WHY]

`--unless` stands down if FILE has MetaYGN's hooks too, so that no event counts twice. `--http-hooks-in`
warns if the http hooks in FILE would miss the daemon, which the client itself would pass over in silence.
`--failed` comes from relay.pl, which has sent the event already and got no reply.

Without Perl it runs at every tool call, so it needs no site-packages and imports slow modules only after a
fault. metaygn_daemon/server/hook_socket.py describes what goes through the socket.
"""

import _socket
import fcntl
import os
import sys
import time

OPENINGS = ("SessionStart", "session.created", "UserPromptSubmit", "BeforeAgent", "chat.message")
TOOL_CALLS = ("PreToolUse", "BeforeTool", "tool.execute.before")
ENDINGS = ("SessionEnd", "dispose")
REPLY_SECONDS = 10  # a model teacher may take eight
START_SECONDS = 18
SECONDS_BETWEEN_STARTS = 30  # for tool calls; a prompt always tries again


class UnsupervisedError(Exception):
    def __init__(self, reason: str, *, is_news: bool = True) -> None:
        self.reason, self.is_news = reason, is_news


def main(data: str, settings_file: str, client: str, event: str, *words: str) -> bytes:
    options = list(zip(words[::2], words[1::2], strict=False))
    try:
        if why := dict(options).get("--failed"):
            raise no_reply(why)
        payload = sys.stdin.buffer.read()
        if any(option == "--unless" and has_hooks(read(path), client) for option, path in options):
            return b""
        port = find_port(data)
        if event in ENDINGS and not port:
            return b""
        if not port or (event in OPENINGS and upgraded_since_start(data)):
            port = start(data, settings_file, insist=event in OPENINGS)
        reply = send(data, port, client, payload)
    except UnsupervisedError as fault:
        return explain(fault, client, event, settings_file)
    if path := dict(options).get("--http-hooks-in"):
        hooks = read(path)
        if b":%d/hooks/" % port not in hooks or read(f"{data}/hook-token").strip() not in hooks:
            return with_notice(reply, "The tool hooks have an old port or token. Run `metaygn install`.")
    return reply


def read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def has_hooks(settings: bytes, client: str) -> bool:
    return any(f"/metaygn-hook{quote} {client} ".encode() in settings for quote in ("", "'"))


def changed_at(path: str, *, follow: bool = True) -> float:
    try:
        return os.stat(path, follow_symlinks=follow).st_ctime
    except OSError:
        return 0


def find_port(data: str) -> int | None:
    """A killed daemon leaves its address behind, and whoever has that port now must not get the event."""
    try:
        with open(f"{data}/daemon.lock", "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        address = read_address(f"{data}/daemon.address").split()
        return int(address[1]) if len(address) > 1 else None
    except OSError:
        pass
    return None


def read_address(path: str) -> bytes:
    try:
        return os.readlink(os.fsencode(path))  # as a daemon leaves it on a full disk
    except OSError:
        return read(path)


def upgraded_since_start(data: str) -> bool:
    return changed_at(f"{data}/daemon.address", follow=False) < changed_at(__file__) <= time.time()


def start(data: str, settings_file: str, *, insist: bool) -> int:
    """Hooks take turns here. The lock's file keeps the last failure, so that each does not try again."""
    try:
        with open(os.open(f"{data}/start-failure", os.O_RDWR | os.O_CREAT, 0o600), "r+b", 0) as memo:
            asked_at = time.time()
            fcntl.flock(memo, fcntl.LOCK_EX)
            if (port := find_port(data)) and not upgraded_since_start(data):
                return port
            since = asked_at if insist else max(asked_at - SECONDS_BETWEEN_STARTS, changed_at(settings_file))
            failure = memo.read()
            if is_news := not (failure and os.fstat(memo.fileno()).st_mtime > since):
                failure = run_start_command(data)
                memo.truncate(memo.seek(0))
                memo.write(failure)
    except OSError as error:
        raise UnsupervisedError(f"{data} cannot be used ({error.strerror}). Run `metaygn doctor`.") from None
    if port := find_port(data):
        return port
    reason = failure.decode(errors="replace") or "it ended at once. Run `metaygn doctor`."
    raise UnsupervisedError(f"the daemon will not start: {reason}", is_news=is_news)


def run_start_command(data: str) -> bytes:
    """Why it failed, or nothing."""
    import subprocess

    try:
        done = subprocess.run(
            [f"{data}/bin/metaygn", "start"], input=b"", capture_output=True, timeout=START_SECONDS
        )
    except subprocess.TimeoutExpired:
        return b"it is taking too long. Run `metaygn doctor`."
    last_line = done.stderr.strip().rpartition(b"\n")[2].removeprefix(b"metaygn: ")
    return (last_line or b"run `metaygn doctor`.") if done.returncode else b""


def send(data: str, port: int, client: str, payload: bytes) -> bytes:
    connection, answer = _socket.socket(_socket.AF_UNIX), b""
    try:
        connection.settimeout(REPLY_SECONDS)
        os.chdir(data)  # a socket's path may have only about 100 bytes
        if connection.connect_ex("daemon.sock"):
            return post(data, port, client, payload)
        connection.sendall(client.encode() + b"\n" + payload)
        connection.shutdown(_socket.SHUT_WR)
        while chunk := connection.recv(1 << 16):
            answer += chunk
    except OSError as error:
        raise no_reply(str(error)) from None
    finally:
        connection.close()
    status, _, reply = answer.partition(b"\n")
    if status != b"ok":
        raise no_reply(status.decode(errors="replace") or "it hung up")
    return reply


def post(data: str, port: int, client: str, payload: bytes) -> bytes:
    """To a daemon that has no socket: its home cannot hold one, or it is from before an upgrade."""
    import http.client

    headers = {"Authorization": b"Bearer " + read(f"{data}/hook-token").strip()}
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=REPLY_SECONDS)
    try:
        connection.request("POST", f"/hooks/{client}", payload, headers)
        response = connection.getresponse()
        if response.status != http.client.OK:
            raise no_reply(f"status {response.status}")
        return response.read()
    except http.client.HTTPException:
        raise no_reply("it hung up") from None
    finally:
        connection.close()


def no_reply(why: str) -> UnsupervisedError:
    return UnsupervisedError(f"the daemon gave no reply ({why}). Run `metaygn doctor`.")


def explain(fault: UnsupervisedError, client: str, event: str, settings_file: str) -> bytes:
    import json

    if event in TOOL_CALLS and fails_closed(settings_file):
        return denial(event, f"[MetaYGN fail-closed] Tell the user that no tool can run, as {fault.reason}")
    if not (fault.is_news or event in OPENINGS):
        return b""
    notice = f"[MetaYGN fault] This session is not supervised, as {fault.reason}"
    if client == "copilot":
        return json.dumps({"type": "progress", "message": notice}).encode() + b"\n"
    return json.dumps({"systemMessage": notice}).encode()


def fails_closed(settings_file: str) -> bool:
    """Not parsed, because a mistake elsewhere in that file is the likeliest reason to be asking."""
    import re

    text = read(settings_file).replace(b"\0", b"").replace(b"\r", b"\n")  # UTF-16, old line endings
    return bool(re.search(rb"(?m)^[^#\n]*\bfail_closed[\"']?[ \t]*=[ \t]*true\b", text))


def denial(event: str, reason: str) -> bytes:
    import json

    if event != "PreToolUse":
        return json.dumps({"decision": "deny", "reason": reason}).encode()
    decision = {"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason}
    return json.dumps({"hookSpecificOutput": decision}).encode()


def with_notice(reply: bytes, notice: str) -> bytes:
    import json

    answer = json.loads(reply)
    answer["systemMessage"] = f"{answer.get('systemMessage', '')}\n[MetaYGN fault] {notice}".strip()
    return json.dumps(answer).encode()


if __name__ == "__main__":
    sys.stdout.buffer.write(main(*sys.argv[1:]))
