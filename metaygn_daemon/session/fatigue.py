"""The fatigue profiler, which is about the person and not the agent.

Each signal adds its weight, and every weight halves each quarter of an hour. No single kind, with or
without night hours, can reach High-Friction.
"""

import zlib

from metaygn_daemon.coach.prompts import is_acknowledgement, is_curt
from metaygn_daemon.model.session import Fatigue
from metaygn_daemon.model.verdicts import Intervention, InterventionKind, labelled
from metaygn_daemon.privacy.redact import hide_known

WEIGHTS = {"curt_prompt": 0.15, "error_loop": 0.30, "night": 0.20, "rapid_retry": 0.15}
MOST_PER_SIGNAL = 0.45
HALF_LIFE_SECONDS = 15 * 60
HIGH_FRICTION_STARTS = 0.7
HIGH_FRICTION_ENDS = 0.5  # lower, so that the mode does not flicker as the weights decay
NIGHT_HOURS = frozenset({23, 0, 1, 2, 3, 4})
HASTY_SECONDS = 10  # too soon to have read an answer
REPEAT_SECONDS = 120


def score(fatigue: Fatigue, now: float | None) -> float:
    return round(sum(fatigue.weights.values()) * _decay(fatigue, now), 3)


def in_high_friction(fatigue: Fatigue, now: float | None) -> bool:
    return fatigue.high_friction and score(fatigue, now) >= HIGH_FRICTION_ENDS


def note_prompt(fatigue: Fatigue, prompt: str, now: float, local_hour: int | None) -> None:
    if local_hour in NIGHT_HOURS:
        _add(fatigue, "night", now, most=WEIGHTS["night"])
    if is_acknowledgement(prompt):
        return
    if is_curt(prompt):
        _add(fatigue, "curt_prompt", now)
    checksum = zlib.crc32(" ".join(hide_known(prompt[:2000]).lower().split()).encode())
    window = REPEAT_SECONDS if checksum == fatigue.last_prompt else HASTY_SECONDS
    if fatigue.last_prompt_at is not None and 0 <= now - fatigue.last_prompt_at <= window:
        _add(fatigue, "rapid_retry", now)
    fatigue.last_prompt, fatigue.last_prompt_at = checksum, now


def note_error_loop(fatigue: Fatigue, now: float) -> None:
    _add(fatigue, "error_loop", now)


def note_plasticity_warning(fatigue: Fatigue) -> None:
    """A loop went on after its recovery brief."""
    fatigue.plasticity_warnings += 1


def first_notice(fatigue: Fatigue) -> Intervention | None:
    if fatigue.told or not fatigue.high_friction:
        return None
    fatigue.told = True
    return labelled(
        InterventionKind.FATIGUE,
        notice="This stretch looks hard going. For a while, MetaYGN will also ask before pushes and "
        "releases, and check claims more strictly. A short break may help more than another retry.",
    )


def _add(fatigue: Fatigue, signal: str, now: float, most: float = MOST_PER_SIGNAL) -> None:
    still_high, decay = in_high_friction(fatigue, now), _decay(fatigue, now)
    fatigue.weights = {name: weight * decay for name, weight in fatigue.weights.items()}
    fatigue.weights[signal] = min(most, fatigue.weights.get(signal, 0) + WEIGHTS[signal])
    fatigue.at = now
    fatigue.high_friction = still_high or score(fatigue, now) >= HIGH_FRICTION_STARTS


def _decay(fatigue: Fatigue, now: float | None) -> float:
    if now is None or fatigue.at is None:
        return 1
    return float(0.5 ** (max(0, now - fatigue.at) / HALF_LIFE_SECONDS))
