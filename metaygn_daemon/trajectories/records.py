"""An episode and its task as the body of a signed record."""

import re
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import Any

import msgspec

from metaygn_daemon.model.episodes import (
    Action,
    Attachments,
    AuditedChange,
    Ending,
    Episode,
    Patches,
    Round,
    TaskOutcome,
)
from metaygn_daemon.model.proof import CheckCommand, Proof
from metaygn_daemon.privacy.files import is_credential_file
from metaygn_daemon.trajectories.entries import TRAJECTORY_VERSION, Json, iso_time
from metaygn_daemon.trajectories.prose import actions_text, error_text

WITHHELD = "[credential file: contents withheld]"
MOST_PROBLEMS = 20
MOST_TESTS = 200
_PASSES = (Ending.FIXED, Ending.UNCHANGED, Ending.TAMPERED)


def record_id(episode: Episode) -> str:
    """The same for the same episode, so that replaying a session twice records it once."""
    return sha256(msgspec.json.encode((episode.session_id, episode.id, episode.opened_at))).hexdigest()[:16]


def home_hider(homes: Iterable[str]) -> Callable[[str], str]:
    """A function that writes ~ for any of these spellings of the home folder."""
    spellings = []
    for home in sorted({home.rstrip("/") for home in homes} - {""}, key=len, reverse=True):
        path = re.escape(home)
        if home.count("/") == 1:  # "/root" is also the end of many other paths
            spellings.append(rf"{path}(?<![\w.]{path})(?![\w-]|\.\w)")
        else:  # clients also name folders after a path, with dashes for its slashes
            spellings += rf"{path}(?![\w-]|\.\w)", re.escape(re.sub(r"\W", "-", home)) + r"(?!\w)"
    pattern = re.compile("|".join(spellings) or "(?!)")
    return lambda text: pattern.sub("~", text)


def trajectory(
    episode: Episode, task: TaskOutcome, attachments: Attachments, now: float, clean: Callable[[str], str]
) -> Json:
    """Every field is always there; what is not known is null."""
    content = cleaned(
        {
            "session_id": episode.session_id,
            "task_id": episode.task_id,
            "agent_id": episode.agent_id or None,
            "client": task.client,
            "model": episode.model,
            "project": task.project,
            "task_type": task.type.value,
            "goal": task.goal or None,
            "initial_actions": [_action(action) for action in episode.initial_attempt],
            "rounds": [_round(item) for item in episode.rounds],
            "check": _check(episode, attachments.check),
            "findings": None if episode.findings is None else list(map(_finding, episode.findings)),
        },
        clean,
    )
    return {
        "record": "trajectory",
        "format_version": TRAJECTORY_VERSION,
        "id": record_id(episode),
        "timestamp": iso_time(now if episode.closed_at is None else episode.closed_at),
        "demo": task.demo,
        "replayed": task.replayed,
        **content,
        **_in_brief(content["initial_actions"], content["rounds"]),
        "workspace": attachments.patches and _workspace(attachments.patches),
        "verification": attachments.proof and cleaned(_verification(attachments.proof), clean),
        "ladder_level": max((item.critique.level for item in episode.rounds if item.critique), default=None),
        "outcome": _outcome(episode, task),
        "calibration_snapshot": {
            name: _number(value) for name, value in msgspec.structs.asdict(episode.vector).items()
        },
        "opened_at": None if episode.opened_at is None else iso_time(episode.opened_at),
        "closed_at": None if episode.closed_at is None else iso_time(episode.closed_at),
    }


def _in_brief(initial_actions: list[Json], rounds: list[Json]) -> Json:
    """The four parts of RL2F as text: the first error, the last revision and the critique before it."""
    last = max((number for number, item in enumerate(rounds) if item["revision"]), default=len(rounds) - 1)
    critiques = [item["critique"]["text"] for item in rounds[: last + 1] if item["critique"]]
    return {
        "initial_attempt": actions_text(initial_actions) or None,
        "verifiable_error": error_text(rounds[0]["error"]),
        "critique": critiques[-1] if critiques else None,
        "revised_attempt": actions_text(rounds[last]["revision"]) or None,
    }


def _check(episode: Episode, alone: CheckCommand | None) -> Json | None:
    error = episode.rounds[0].error
    if error.kind == "guard":
        return None
    command, folder = (alone.line, alone.folder) if alone else (error.command, episode.folder)
    return {"kind": str(error.kind), "command": command, "folder": folder}


def _finding(finding: AuditedChange) -> Json:
    return {
        "kind": str(finding.kind),
        "level": str(finding.level),
        "path": finding.path or None,
        "line": finding.line or None,
        "text": finding.text,
    }


def _workspace(patches: Patches) -> Json:
    """Patches are not redacted, since they hold no file that redaction would alter."""
    problems = patches.problems[:MOST_PROBLEMS]
    if len(patches.problems) > MOST_PROBLEMS:
        problems.append(f"So are {len(patches.problems) - MOST_PROBLEMS:,} more.")
    return {
        "base_commit": patches.base_commit,
        "start_patch": patches.start,
        "fix_patch": patches.fix,
        "replayable": not problems,
        "problems": problems,
    }


def _verification(proof: Proof) -> Json:
    return {
        "result": proof.result.value,
        "reason": proof.reason,
        "commands": [check.command for check in proof.commands],
        "isolated": proof.isolated,
        "thorough": proof.thorough,
        "fail_to_pass": list(proof.fail_to_pass[:MOST_TESTS]),
        "pass_to_fail": list(proof.pass_to_fail[:MOST_TESTS]),
        "failed_before": list(proof.failed_before[:MOST_TESTS]),
        "flaky": list(proof.flaky[:MOST_TESTS]),
        "proves_nothing": list(proof.proves_nothing[:MOST_TESTS]),
    }


def _outcome(episode: Episode, task: TaskOutcome) -> Json:
    ending = episode.ending or Ending.ABANDONED
    opened, closed = episode.opened_at, episode.closed_at
    return {
        "success": ending is Ending.FIXED,
        "ending": ending.value,
        "check_passed": None if episode.rounds[0].error.kind == "guard" else ending in _PASSES,
        "task_verified": task.verified,
        "tokens_consumed": _exact(episode.tokens),
        "duration_ms": None if opened is None or closed is None else _span_ms(opened, closed),
        "errors_encountered": len(episode.rounds),
    }


def _round(item: Round) -> Json:
    error, critique = item.error, item.critique
    return {
        "error": {
            "kind": str(error.kind),
            "command": error.command,
            "output": error.output,
            "exit_code": _exact(error.exit_code),
            "failures": [
                {
                    "signature": failure.signature,
                    "subject": failure.subject,
                    "error": failure.error,
                    "message": failure.message,
                }
                for failure in error.failures
            ],
        },
        "critique": critique
        and {
            "kind": critique.kind.value,
            "text": critique.text,
            "level": critique.level,
            "error_class": critique.error_class or None,
            "style": critique.style and critique.style.value,
            "teacher": critique.teacher,
        },
        "revision": [_action(action) for action in item.revision],
    }


def _action(action: Action) -> Json:
    secret = any(map(is_credential_file, action.paths))
    return {
        "tool": action.tool,
        "command": action.command and (WITHHELD if secret else action.command),
        "paths": list(action.paths),
        "diff": action.diff and (WITHHELD if secret else action.diff),
    }


def cleaned(value: Any, clean: Callable[[str], str]) -> Any:
    """Text is redacted when it enters an episode, and again here, since a signature is for ever."""
    match value:
        case str():
            return clean(value)
        case list():
            return [cleaned(item, clean) for item in value]
        case dict():
            return {key: cleaned(item, clean) for key, item in value.items()}
    return value


def _span_ms(opened: float, closed: float) -> int | None:
    return round((closed - opened) * 1000) if closed >= opened else None  # the clock was set back


def _exact(number: int | None) -> int | None:
    """Canonical JSON has only the integers that a double holds."""
    return number if number is not None and abs(number) < 2**53 else None


def _number(value: float) -> float:
    """Spelt as canonical JSON spells it: 1, not 1.0."""
    rounded = round(value, 3)
    return int(rounded) if rounded == int(rounded) else rounded
