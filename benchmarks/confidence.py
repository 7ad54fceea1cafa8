"""Fit the logistic model behind `confidence`, and score it on runs that it was not fitted to.

    python -m benchmarks.confidence TRACES.jsonl.gz

See traces.py for the file's form. The weights that it prints are `WEIGHTS` in coach/calibration.py.
"""

import sys
import zlib

import numpy as np

from benchmarks.traces import payloads_of, read_runs
from metaygn_daemon.clients import claude_code
from metaygn_daemon.coach.calibration import features
from metaygn_daemon.loop import runner
from metaygn_daemon.loop.context import Facts
from metaygn_daemon.model.session import Session
from tests.agent import Loop

FOLDS = 5
RESAMPLES = 1000
RIDGE = 1.0
NEWTON_STEPS = 25


def features_of(run, world):
    """As the daemon counts them, just before the agent stops."""
    session = Session(id=run["id"], client="claude-code", project=run["cwd"])
    for payload in payloads_of(run)[:-1]:
        if payload["hook_event_name"] != "PreToolUse":
            runner.step(session, claude_code.parse(payload, None), world, Facts())
    return features(session.ledger.task.effort)


def fit(rows, resolved):
    weights = np.zeros(rows.shape[1])
    penalty = np.diag([0, *[RIDGE] * (len(weights) - 1)])
    for _ in range(NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-rows @ weights))
        gradient = rows.T @ (chances - resolved) + penalty @ weights
        weights -= np.linalg.solve((rows.T * chances * (1 - chances)) @ rows + penalty, gradient)
    return weights


def held_out_scores(rows, resolved, groups):
    """Each group is scored by a fit to all the others."""
    scores = np.zeros(len(rows))
    for group in set(groups):
        held = groups == group
        scores[held] = rows[held] @ fit(rows[~held], resolved[~held])
    return scores


def auroc(scores, resolved):
    """The chance that a resolved run scores above an unresolved one."""
    differences = scores[resolved][:, None] - scores[~resolved]
    return (np.sign(differences).mean() + 1) / 2


def with_interval(scores, resolved):
    draws = np.random.default_rng(0).integers(len(scores), size=(RESAMPLES, len(scores)))
    low, high = np.quantile([auroc(scores[draw], resolved[draw]) for draw in draws], [0.025, 0.975])
    return f"{auroc(scores, resolved):.2f} ({low:.2f} to {high:.2f})"


def main():
    runs = [run for run in read_runs(sys.argv[1]) if run["resolved"] is not None]
    world = Loop().engine.world
    rows = np.array([features_of(run, world) for run in runs])
    resolved = np.array([run["resolved"] for run in runs])
    models = np.array([run["model"] for run in runs])
    # By task, so that two models' runs of one task are never on both sides.
    folds = np.array([zlib.crc32(run["task"].encode()) % FOLDS for run in runs])
    columns = {
        "cross-validated": held_out_scores(rows, resolved, folds),
        "fitted to other models": held_out_scores(rows, resolved, models),
        "fewer steps": -rows[:, 1],
    }
    print("weights:", tuple(fit(rows, resolved).round(2).tolist()))
    print(f"{'AUROC, 95% interval':24}{'runs':>6}" + "".join(f"{name:>24}" for name in columns))
    for model in [*sorted(set(models)), "all"]:
        chosen = (models == model) | (model == "all")
        figures = (with_interval(scores[chosen], resolved[chosen]) for scores in columns.values())
        print(f"{model:24}{chosen.sum():6}" + "".join(f"{figure:>24}" for figure in figures))


if __name__ == "__main__":
    main()
