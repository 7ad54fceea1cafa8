"""The one line that a person gets when a turn has changed code and should not simply be trusted."""

from metaygn_daemon.model.session import Session
from metaygn_daemon.model.text import counted
from metaygn_daemon.model.trust import SessionVerdict, Trust
from metaygn_daemon.model.verdicts import Intervention, InterventionKind, labelled


def line_for_person(session: Session, verdict: SessionVerdict) -> Intervention | None:
    ledger = session.ledger
    new = [entry.finding for entry in ledger.findings if entry.turn == ledger.turn]
    if ledger.last_code_edit <= ledger.edits_at_prompt and not new:
        return None
    sentences = []
    if verdict.trust not in (Trust.PROVEN, Trust.UNCHANGED):
        sentences.append(f"{verdict.trust.capitalize()}: {verdict.clause}.")
    if new and verdict.trust is not Trust.TAMPERED:
        others = f", with {counted(len(new) - 1, 'more finding')}" if new[1:] else ""
        sentences.append(f"The {new[0].source} {new[0].phrase}{others}.")
    if not sentences:
        return None
    return labelled(InterventionKind.REVIEW, notice=" ".join([*sentences, "See `metaygn review`."]))
