"""A record's actions and errors as the text that a model reads."""

from metaygn_daemon.trajectories.entries import Json


def actions_text(actions: list[Json]) -> str:
    return "\n\n".join(_action_text(action) for action in actions)


def error_text(error: Json) -> str:
    if error["kind"] == "guard":
        return f"$ {error['command']}\nStopped by the guard: {error['output']}"
    status = "" if error["exit_code"] is None else f"\n[exit status {error['exit_code']}]"
    return f"$ {error['command']}\n{error['output'].rstrip()}{status}"


def _action_text(action: Json) -> str:
    title = f"$ {action['command']}" if action["command"] else " ".join([action["tool"], *action["paths"]])
    return title + "\n" + action["diff"].rstrip("\n") if action["diff"] else title
