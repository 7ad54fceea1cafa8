"""A record as a trajectory in Harbor's Agent Trajectory Interchange Format."""

from collections.abc import Iterator

from metaygn_daemon.trajectories.entries import Json

_SOURCE_FIELDS = ("timestamp", "demo", "replayed", "project", "task_type", "outcome", "calibration_snapshot")


def atif_rows(record: Json, record_hash: str) -> Iterator[Json]:
    steps = [_numbered(step, number) for number, step in enumerate(_steps(record), 1)]
    yield {
        "schema_version": "ATIF-v1.8",
        "session_id": record["session_id"],
        "trajectory_id": record["id"],
        # The format requires a version, and hooks do not tell it.
        "agent": {"name": record["client"], "version": "unknown", "model_name": record["model"]},
        "steps": steps,
        "notes": "One episode of a session: its edits and checks, without the agent's reading or its prose.",
        "final_metrics": {"total_steps": len(steps)},
        "extra": {"record_id": record["id"], "record_hash": record_hash}
        | {name: record[name] for name in _SOURCE_FIELDS},
    }


def _steps(record: Json) -> Iterator[Json]:
    if record["goal"]:
        yield {"source": "user", "message": record["goal"]}
    actions = record["initial_actions"]
    for item in record["rounds"]:
        error, steps = item["error"], [_call(action) for action in actions]
        result = {
            "content": error["output"],
            "extra": {"kind": error["kind"], "exit_code": error["exit_code"]},
        }
        if not actions or actions[-1]["command"] != error["command"]:  # the call that failed was not kept
            steps.append({"source": "system", "message": error["command"]})
        steps[-1]["observation"] = {"results": [result]}
        yield from steps
        if critique := item["critique"]:
            about = {name: value for name, value in critique.items() if name != "text"}
            yield {"source": "system", "message": critique["text"], "extra": about}
        actions = item["revision"]
    yield from map(_call, actions)


def _call(action: Json) -> Json:
    arguments = {name: action[name] for name in ("command", "paths", "diff") if action[name]}
    call = {"function_name": action["tool"], "arguments": arguments}
    return {"source": "agent", "message": "", "tool_calls": [call]}


def _numbered(step: Json, number: int) -> Json:
    for call in step.get("tool_calls", ()):
        call["tool_call_id"] = f"call_{number}"
        if "observation" in step:
            step["observation"]["results"][0]["source_call_id"] = call["tool_call_id"]
    return {"step_id": number} | step
