"""What the dashboard says of the real client, at the moment of each of its hooks."""

import json
import shlex
import sys

from tests.e2e.rig import write
from tests.e2e.scripted_model import Response, tool

# A second hook, in the person's place. It notes what MetaYGN says once that has heard of the event too.
WITNESS = """
import json, subprocess, sys, time
payload = json.load(sys.stdin)
def ask(*command):
    return json.loads(subprocess.check_output(["metaygn", *command, "--json"]))
for _ in range(20):
    session = ask("show", payload["session_id"])
    if payload["hook_event_name"] in [event["entry"]["event"] for event in session["events"]]:
        break
    time.sleep(0.1)
with open(sys.argv[1], "a") as notes:
    print(session["standing"]["reason"], file=notes)
if payload["hook_event_name"] == "PermissionRequest":
    decision = {"behavior": "deny", "message": "No.", "interrupt": True}
    print(json.dumps({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}))
"""


def test_a_permission_an_interrupt_and_an_api_error_are_each_put_in_words(rig):
    rig.install("claude-code")
    script, notes = rig.user_home / "witness.py", rig.user_home / "notes.txt"
    write(script, WITNESS)
    hook = [
        {"hooks": [{"type": "command", "command": shlex.join([sys.executable, str(script), str(notes)])}]}
    ]
    witness = ["--settings", json.dumps({"hooks": {"PermissionRequest": hook}})]

    def pauses():
        (latest,) = rig.get("/api/sessions?limit=1")["sessions"]
        events = rig.get(f"/api/sessions/{latest['id']}/events")["events"]
        return [
            (event["entry"].get("pause"), event["entry"].get("text"))
            for event in events
            if event["kind"] == "waiting"
        ]

    rig.claude("Make a file.", [tool("Bash", command="touch made"), "Done."], allowed="Read", args=witness)
    assert notes.read_text() == "Asks to run: touch made\n"
    assert pauses() == [("permission", None), ("interrupt", None)]

    refusal = Response(
        400, {"type": "error", "error": {"type": "invalid_request_error", "message": "No room"}}
    )
    rig.claude("Go.", [refusal] * 20)
    ((pause, text),) = pauses()
    assert (pause, "No room" in text) == ("error", True)

    rig.claude(
        "Use a subagent.",
        [
            tool("Agent", description="Make", prompt="Make a file.", subagent_type="general-purpose"),
            "Waiting.",
            "Done.",
        ],
        allowed="Agent",
        args=witness,
        subagent_turns=[tool("Bash", command="touch other"), "I could not."],
    )
    assert notes.read_text().splitlines()[1:] == ["A subagent asks to run: touch other"]
