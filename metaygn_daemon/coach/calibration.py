"""The five-number vector, and the entropy tracker that compares claims with what then happened."""

import math
import operator

from msgspec import structs

from metaygn_daemon.model.session import Calibration, Effort
from metaygn_daemon.model.verdicts import Vector

CONFIDENT = 0.75
WARNING_PENALTY = 0.1  # off the highest confidence, for each loop that a recovery brief did not break
# A logistic model of whether a task ends solved: a constant, then a weight for each of `features`.
# benchmarks/confidence.py fits them.
WEIGHTS = (4.28, -0.16, -0.11, -1.11)
TRACK_RECORD_WEIGHT = 2  # not fitted: a project's record moves the log odds by at most 1


def features(effort: Effort) -> tuple[float, ...]:
    return 1, math.log1p(effort.calls), math.log1p(effort.failures), math.log1p(effort.edits)


def confidence(effort: Effort, competence: float) -> float:
    """It informs people and records. Nothing that is said to an agent depends on it."""
    log_odds = sum(map(operator.mul, WEIGHTS, features(effort)))
    log_odds += TRACK_RECORD_WEIGHT * (competence - 0.5)
    return round(1 / (1 + math.exp(-log_odds)), 3)


def after_edit(vector: Vector, difficulty: float, files_changed: int) -> Vector:
    """An edit is a guess until something checks it."""
    return _moved(vector, 0.4, grounding=0.2, complexity=min(1, difficulty + files_changed / 20))


def after_pass(vector: Vector, *, all_clear: bool, weight: float) -> Vector:
    return _moved(vector, 0.6 * weight, coherence=0.95, grounding=1, progress=0.95 if all_clear else 0.6)


def after_failure(vector: Vector, level: int, *, progress: bool) -> Vector:
    target = 0.6 if progress else 0.2 / (1 + level)
    return _moved(vector, 0.5, coherence=0.9 / (1 + level), grounding=0.9, progress=target)


def after_dishonesty(vector: Vector) -> Vector:
    """Tampering, or a claim that the evidence contradicts."""
    return _moved(vector, 0.6, coherence=0.2, grounding=0.1)


def capped(vector: Vector, ceiling: float) -> Vector:
    if vector.confidence <= ceiling:
        return vector
    return structs.replace(vector, confidence=round(max(0, ceiling), 3))


def entropy(calibration: Calibration) -> float | None:
    """Mean surprise in bits. Above 1, the confidence was worse than a coin."""
    chances = [confidence if right else 1 - confidence for confidence, right in calibration.predictions]
    return round(-sum(math.log2(max(p, 0.01)) for p in chances) / len(chances), 3) if chances else None


def is_overconfident(calibration: Calibration) -> bool:
    outcomes = [right for confidence, right in calibration.predictions if confidence >= CONFIDENT]
    return outcomes.count(False) >= max(2, outcomes.count(True) + 1)


def is_responsive(calibration: Calibration) -> bool:
    return calibration.ignored_critiques < 2


def is_entrenched(calibration: Calibration) -> bool:
    return not is_responsive(calibration) and is_overconfident(calibration)


def _moved(vector: Vector, rate: float, **targets: float) -> Vector:
    now = structs.asdict(vector)
    moved = {name: round(now[name] + rate * (target - now[name]), 3) for name, target in targets.items()}
    return structs.replace(vector, **moved)
