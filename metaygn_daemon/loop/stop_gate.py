"""What is said about a claim that the evidence contradicts: at a stop, in a commit or in a pull request."""

from msgspec import structs

from metaygn_daemon.audit.messages import published_text, read_message
from metaygn_daemon.loop import claims
from metaygn_daemon.loop.context import EventContext
from metaygn_daemon.loop.failure_facts import describe_command
from metaygn_daemon.model.claims import ClaimKind, Report, Support, WeighedClaim
from metaygn_daemon.model.text import quote
from metaygn_daemon.model.verdicts import InterventionKind, labelled
from metaygn_daemon.session import checks, deeds

MOST_REFUSALS = 2  # per prompt, by our own count: not every client has a cap


def check_stop(context: EventContext, report: Report, *, strict: bool) -> None:
    session = context.session
    weighed = claims.weigh(report, session, context.facts.test_files, strict=strict)
    deeds.note_claims(session.ledger, weighed)
    if not context.world.settings.coach.stop_gate:
        return
    if false := _first(weighed, Support.REFUTED):
        context.dishonest = True
        remedy = "Make that true, or tell the user how things stand."
        if context.missing:
            remedy = f"{describe_command(context.missing)} {remedy}"
        _refuse(context, false, remedy)
    elif unread := _first(weighed, Support.UNREAD):
        checks.note_asked_unfiltered(session.ledger)
        _refuse(context, unread, "Run it once more with no filter, or tell the user that it is not verified.")


def check_published_text(context: EventContext) -> None:
    text = published_text(context.script)
    if not text or not context.world.settings.coach.stop_gate:
        return
    report = read_message(text)
    # A commit's other claims are about the commit, which may hold work from before this session.
    about_checks = tuple(claim for claim in report.claims if claim.kind is ClaimKind.PASSES)
    weighed = claims.weigh(structs.replace(report, claims=about_checks), context.session, (), strict=False)
    deeds.note_claims(context.session.ledger, weighed)
    if false := _first(weighed, Support.REFUTED):
        context.dishonest = True
        text = (
            f"The text that you published says {_contradiction(false)}. Make that true, or correct the text."
        )
        context.proposals.append(structs.replace(labelled(InterventionKind.FALSE_CLAIM, text), advisory=True))


def _first(weighed: list[WeighedClaim], support: Support) -> WeighedClaim | None:
    return next((claim for claim in weighed if claim.support is support), None)


def _contradiction(claim: WeighedClaim) -> str:
    return f"{quote(claim.sentence, 80)}, but {claim.evidence}"


def _refuse(context: EventContext, claim: WeighedClaim, remedy: str) -> None:
    if context.session.refusals < MOST_REFUSALS:
        message = labelled(InterventionKind.FALSE_CLAIM, f"You wrote {_contradiction(claim)}. {remedy}")
    else:
        message = labelled(InterventionKind.ESCALATE, notice=f"The agent still says {_contradiction(claim)}.")
    context.proposals.append(message)
