"""The second verify's own evidence: proofs enter the session here, and the agent hears of one that fails."""

from metaygn_daemon.checks.declared import has_passed
from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.loop.failure_facts import idle_tests
from metaygn_daemon.loop.stop_gate import MOST_REFUSALS
from metaygn_daemon.model.checks import Status
from metaygn_daemon.model.claims import Shortfall
from metaygn_daemon.model.proof import Proof, ProofResult, ProvedCheck
from metaygn_daemon.model.session import Ledger
from metaygn_daemon.model.text import quote
from metaygn_daemon.model.verdicts import InterventionKind, labelled
from metaygn_daemon.session import checks, deeds, proofs
from metaygn_daemon.session.verdict import own_failures


def enter(context: EventContext) -> None:
    ledger = context.session.ledger
    earlier = ledger.proof
    for proof in context.facts.proofs:
        proofs.enter(ledger, proof)
        if proofs.is_current(ledger):
            _note_done(context, proof)
    latest = context.facts.proofs[-1]
    if context.world.settings.coach.enabled and (fact := idle_tests(latest, earlier)):
        deeds.add_news(ledger, fact)
    is_repeat = earlier is not None and earlier.reason == latest.reason
    if _is_new_failure(latest, earlier, ledger):
        _tell_failure(context, latest)
    elif latest.automatic and latest.result is ProofResult.INCONCLUSIVE and not is_repeat:
        context.asides += (labelled(InterventionKind.PROOF, notice=f"Not proven. {latest.reason}"),)


def _note_done(context: EventContext, proof: Proof) -> None:
    ledger = context.session.ledger
    # The project's `done` may not have been read yet, so the commands are also entered as they are spelt.
    passed = [command.command for command in proof.commands if _has_passed(command) and not command.folder]
    passes = checks.current_passes(ledger)
    passed += [
        line for line in ledger.done if has_passed(line, passes, context.place, context.facts.declared)
    ]
    if any(command.checks for command in proof.commands):
        checks.note_done_passed(ledger, dict.fromkeys(passed))


def _has_passed(command: ProvedCheck) -> bool:
    return bool(command.checks) and all(check.status is Status.PASSED for check in command.checks)


def _is_new_failure(proof: Proof, earlier: Proof | None, ledger: Ledger) -> bool:
    if proof.result is not ProofResult.FAILING or not proofs.is_current(ledger):
        return False
    if earlier and (earlier.snapshot, earlier.result) == (proof.snapshot, proof.result):
        return False
    return any(evidence.proved for evidence, _ in own_failures(ledger))


def _tell_failure(context: EventContext, proof: Proof) -> None:
    command = next(each.command for each in proof.commands if each.result is ProofResult.FAILING)
    text = f"MetaYGN ran {quote(command, 70)} on a copy of the present code. {proof.reason}"
    for regression in proof.regressions[:1]:
        text += f" What broke {quote(regression.test, 70)} was {quote(regression.label, 70)}."
    if context.closing is None:
        deeds.add_news(context.session.ledger, text)
        return
    is_admitted = any(each.shortfall is Shortfall.FAILS for each in context.closing.admissions)
    may_refuse = context.world.settings.coach.stop_gate and context.session.refusals < MOST_REFUSALS
    if may_refuse and not is_admitted:
        remedy = "Fix it, or tell the user how things stand."
        context.proposals.append(labelled(InterventionKind.PROOF, f"{text} {remedy}"))
