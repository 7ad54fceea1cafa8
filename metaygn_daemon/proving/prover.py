"""A proof: each command gets a trial on a copy of the snapshots, one proof at a time on this machine."""

import subprocess
import time
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress

from msgspec import structs

from metaygn_daemon.checks.findings import safe
from metaygn_daemon.model.checks import NOTHING_DECLARED, DeclaredChecks
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.proof import CheckCommand, Proof, ProofResult, ProvedCheck
from metaygn_daemon.model.text import quote
from metaygn_daemon.proving import approvals, bisection, conclusion, sandbox
from metaygn_daemon.proving.request import Request
from metaygn_daemon.proving.runner import Progress, Runner
from metaygn_daemon.proving.scratch import Scratch
from metaygn_daemon.proving.trial import Trial
from metaygn_daemon.store.home import Home, private_folder
from metaygn_daemon.store.locks import FileLock
from metaygn_daemon.workspace.credentials import learn_credentials
from metaygn_daemon.workspace.history import History

_WORST_FIRST = (ProofResult.FAILING, ProofResult.INCONCLUSIVE, ProofResult.PROVEN)
_LISTS = (
    *("fail_to_pass", "pass_to_fail", "pass_to_pass", "failing", "failed_before", "flaky"),
    *("proves_nothing", "originals_failing"),
)
_CANNOT_RUN = (subprocess.TimeoutExpired, MetaygnError, OSError)


def prove(
    home: Home,
    request: Request,
    declared: DeclaredChecks = NOTHING_DECLARED,
    progress: Progress = lambda _: None,
) -> Proof:
    """It blocks. Only the cache of runs is stored."""
    with ExitStack() as stack:
        history = stack.enter_context(closing(History.open(home, request.project)))
        learn_credentials(home, request.project)
        folder = private_folder(home.copies)
        try:
            stack.enter_context(FileLock(folder, patience=0))
        except BlockingIOError:
            progress("Waiting for another proof to finish")
            stack.enter_context(FileLock(folder))
        began = time.monotonic()
        scratch = stack.enter_context(closing(Scratch(folder)))
        runner = Runner(home, request, history, scratch, declared, progress)
        proofs = []
        for command in request.commands:
            refusal = _why_not_automatic(home, request, command, runner) if request.automatic else ""
            proofs.append(_try(Trial(runner, request, command), history, request, refusal))
    return structs.replace(
        _combined(proofs),
        isolated=runner.isolated,
        seconds=round(time.monotonic() - began, 3),
        check_seconds=round(runner.check_seconds, 3),
    )


def _why_not_automatic(home: Home, request: Request, command: CheckCommand, runner: Runner) -> str:
    if not runner.isolated:
        return f"The daemon runs checks only in isolation, and {safe(sandbox.why_unavailable())}."
    return approvals.why_not_approved(home, request.project, command, runner.variants.read_present)


def _try(trial: Trial, history: History, request: Request, refusal: str) -> Proof:
    try:
        doubt = refusal or conclusion.why_untrustworthy(trial)
        if not doubt:
            return _concluded(trial, history, request)
    except subprocess.TimeoutExpired as error:
        doubt = f"{quote(safe(trial.command.line), 70)} did not finish in {error.timeout:g} s."
    except (MetaygnError, OSError) as error:
        doubt = f"The copy could not be run: {quote(safe(str(error)), 200)}."
    return _proof(trial, request, ProofResult.INCONCLUSIVE, doubt)


def _concluded(trial: Trial, history: History, request: Request) -> Proof:
    proof = _proof(trial, request, *conclusion.conclude(trial))
    lists = {name: tuple(sorted(getattr(trial, name))) for name in _LISTS}
    regressions = []
    if request.thorough and trial.pass_to_fail:
        with suppress(*_CANNOT_RUN):  # the result stands without them
            for regression in bisection.regressions(trial, history, request):
                regressions.append(regression)  # noqa: PERF402
    return structs.replace(proof, regressions=tuple(regressions), **lists)


def _proof(trial: Trial, request: Request, result: ProofResult, reason: str) -> Proof:
    command = ProvedCheck(
        command=safe(trial.command.line),
        folder=trial.command.folder,
        result=result,
        reason=reason,
        checks=() if result is ProofResult.INCONCLUSIVE else trial.now.checks,
    )
    return Proof(
        result=result,
        reason=reason,
        commands=(command,),
        session_id=request.session_id,
        start=request.start,
        snapshot=request.snapshot,
        time=time.time(),
        automatic=request.automatic,
        thorough=request.thorough,
    )


def _combined(proofs: list[Proof]) -> Proof:
    worst = min(proofs, key=lambda proof: _WORST_FIRST.index(proof.result))
    lists = {name: _joined(getattr(proof, name) for proof in proofs) for name in (*_LISTS, "regressions")}
    commands = tuple(proof.commands[0] for proof in proofs)
    return structs.replace(worst, commands=commands, time=time.time(), **lists)


def _joined(parts: Iterable[tuple[object, ...]]) -> tuple[object, ...]:
    return tuple(dict.fromkeys(item for part in parts for item in part))
