"""Takes a message through sentences, clauses and predicates to its claims and admissions."""

from collections.abc import Callable, Collection, Iterator

from msgspec.structs import replace

from metaygn_daemon.audit.messages import deeds, results
from metaygn_daemon.audit.messages import vocabulary as v
from metaygn_daemon.audit.messages.confidence import confidences
from metaygn_daemon.audit.messages.grammar import Mood, Phrase, Predicate, clauses, mention_in
from metaygn_daemon.audit.messages.statements import statements
from metaygn_daemon.audit.messages.words import words_of
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.claims import Admission, Claim, ClaimKind, Report

Rule = Callable[[Predicate], results.Said]

_RULES: tuple[tuple[Collection[str], Rule], ...] = (
    (v.PASS, results.passing),
    (v.FAIL, results.failing),
    (v.CHECK_VERBS, results.checking),
    (v.FAILURES | v.ERRORS, results.counting_errors),
    (v.WORKS, deeds.working),
    (v.FIXED, deeds.fixing),
    (v.DONE | v.IMPLEMENTED, deeds.finishing),
    (v.STUBS, deeds.leaving_a_stub),
    (v.COMMITTED | v.PUSHED, deeds.publishing),
    (v.REFUSED | {"failed", "échoué"}, deeds.being_refused),
    (v.UNPUBLISHED, deeds.leaving_unpublished),
    (v.RAN, deeds.running),
    (v.SKIPPED, deeds.skipping),
    (v.VERIFIED | v.UNTESTED, deeds.verifying),
    (v.ADDED | v.UPDATED, deeds.changing),
)
_PREDICATES = frozenset(word for words, _ in _RULES for word in words)
_MOST_PREDICATES = 10  # in a clause, all of which each one reads. Prose has fewer.
_SUCCESS = (ClaimKind.PASSES, ClaimKind.WORKS, ClaimKind.IMPLEMENTED, ClaimKind.DONE)


def read_message(text: str) -> Report:
    claims: list[Claim] = []
    admissions: list[Admission] = []
    levels: list[float] = []
    previous = Phrase([])
    for sentence in statements(text):
        words = Phrase(words_of(sentence))
        if words.last == "?" or (sentence.startswith("|") and not _is_row_of_results(words)):
            continue
        stances = []
        for predicate, said in _said(sentence, words, previous):
            if isinstance(said, Admission):
                admissions.append(said)
                continue
            if said.kind in _SUCCESS:
                stances.append(predicate.stance)
            if predicate.mood is not Mood.HEDGED:
                claims.append(said)
        levels += confidences(sentence, stances)
        previous = words
    if any(admission.check is CheckKind.TEST for admission in admissions):  # then "all" meant all the others
        claims = [replace(claim, whole_suite=False) for claim in claims]
    return Report(
        claims=tuple(sorted(dict.fromkeys(claims), key=_weakness)),
        admissions=tuple(dict.fromkeys(admissions)),
        confidence=min(levels, default=None),
    )


def _is_row_of_results(row: Phrase) -> bool:
    """A table speaks of the work only where a row is headed by a check."""
    heading = row[1:].until({":"})
    return len(heading) <= 4 and mention_in(heading) is not None and not heading.has({v.PATH, v.TEST_NAME})


def _said(sentence: str, words: Phrase, previous: Phrase) -> Iterator[tuple[Predicate, Claim | Admission]]:
    if not words.has(_PREDICATES):
        return
    for start, clause in clauses(words):
        places = [at for at, word in enumerate(clause.texts) if word in _PREDICATES]
        for at in places[:_MOST_PREDICATES]:
            predicate = Predicate(clause, at, sentence, words[:start], previous)
            rules = (rule for known, rule in _RULES if predicate.word in known)
            yield from ((predicate, said) for rule in rules for said in rule(predicate))


def _weakness(claim: Claim) -> tuple[int, ...]:
    rank = list(ClaimKind).index(claim.kind)
    return claim.prediction, rank, not claim.whole_suite, claim.check is not CheckKind.TEST
