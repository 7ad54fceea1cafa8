"""A record's goal, actions and errors as the text that a model reads."""

import re

from metaygn_daemon.model.text import plain
from metaygn_daemon.trajectories.entries import Json

# What a client adds to a prompt or a result. Clipping may have taken the closing tag.
_ADDED_BY_CLIENT = re.compile(
    r"<(command-message|system-reminder|local-command-\w+|ide_opened_file|ide_selection|environment_context)>"
    r".*?(?:</\1>\s*|\Z)",
    re.DOTALL,
)
_SLASH_COMMAND_JOINT = re.compile(r"</command-name>\s*<command-args>")
_WRAPPER = re.compile(
    r"</?(?:command-(?:name|args)|bash-(?:input|stdout|stderr)|tool_use_error|persisted-output)>"
)


def actions_text(actions: list[Json]) -> str:
    return "\n\n".join(action_text(action) for action in actions)


def action_text(action: Json) -> str:
    title = f"$ {action['command']}" if action["command"] else " ".join([action["tool"], *action["paths"]])
    return title + "\n" + action["diff"].rstrip("\n") if action["diff"] else title


def error_text(error: Json) -> str:
    if error["kind"] == "guard":
        return f"$ {error['command']}\nStopped by the guard: {error['output']}"
    return f"$ {error['command']}\n{result_text(error)}"


def result_text(error: Json) -> str:
    status = "" if error["exit_code"] is None else f"\n[exit status {error['exit_code']}]"
    return f"{error['output'].rstrip()}{status}"


def without_markup(text: str) -> str:
    """A prompt as it was typed, or an output as it was printed, less its terminal codes."""
    text = _ADDED_BY_CLIENT.sub("", plain(text))
    return _WRAPPER.sub("", _SLASH_COMMAND_JOINT.sub(" ", text))
