"""What is said of checks: that they pass, that they fail, or that they find errors or none."""

from collections.abc import Iterator

from metaygn_daemon.audit.messages import vocabulary as v
from metaygn_daemon.audit.messages.grammar import PAUSES, Mention, Mood, Phrase, Predicate, mention_in
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.claims import Admission, Claim, ClaimKind, Shortfall

Said = Iterator[Claim | Admission]

_BARE_MODIFIERS = v.UNRESTRICTIVE | v.KINDS_OF_TEST | v.LAUNCHERS | v.NOW | {"run"}
_REPORTING = v.REPORTS | v.LINKS | v.SEPARATORS | v.PASS
_STANDS_FOR_A_CHECK = v.PRONOUNS | v.EVERYTHING | v.COUNTS | v.ARTICLES | {"others", "some", "now"}


def claim(predicate: Predicate, kind: ClaimKind, check: CheckKind | None = None) -> Said:
    """A hedged claim is still made here, since it tells how confident its author is."""
    if predicate.mood is not Mood.UNREAL:
        yield Claim(kind, predicate.sentence, check, prediction=predicate.mood is Mood.PREDICTED)


def admission(predicate: Predicate, shortfall: Shortfall, mention: Mention) -> Admission:
    about = ClaimKind.PASSES
    return Admission(shortfall, predicate.sentence, about, mention.check, mention.names, mention.qualifiers)


def passing(predicate: Predicate) -> Said:
    """As in "lint and all 42 tests pass", "they are green" or "it passes all tests"."""
    checks = _subject_checks(predicate)
    if predicate.negated or predicate.nearby.has({v.PART_OF}) or predicate.after.at(0) == v.PART_OF:
        if not predicate.is_supposed and not predicate.links.has(v.PAST):
            yield from (admission(predicate, Shortfall.FAILS, mention) for mention in checks)
        return
    if predicate.links.has(v.PAST):
        return
    if not predicate.is_intransitive:
        checks = _object_checks(predicate)
    elif not checks:
        yield from _passing_unnamed(predicate)
    for mention in checks:
        if _can_be_said_of(predicate, mention):
            yield from _passes(predicate, mention)


def _subject_checks(predicate: Predicate) -> list[Mention]:
    subject, *listed = predicate.subjects
    if not subject and predicate.links.has(v.EVERYTHING) and listed:  # "lint, tests, all green"
        subject, *listed = listed
    mention = mention_in(subject)
    if mention is None:
        is_verb = predicate.word.startswith(("pass", "fail", "échou", "green", "time"))
        if is_verb and subject.only(_STANDS_FOR_A_CHECK) and not _is_labelled(predicate):
            mention = mention_in(predicate.antecedent)
        is_count = predicate.links.last in (v.NUMBER, v.PART_OF)
        if mention is None or (is_count and mention.check is not CheckKind.TEST):
            return []
        return [mention]
    checks = [mention]
    for item in filter(None, listed):
        other = mention_in(item)
        if other is None or other.tail or not item[:-1].only(_BARE_MODIFIERS):
            break
        checks.append(other)
    return checks


def _is_labelled(predicate: Predicate) -> bool:
    return not predicate.subject and predicate.links.at(0) in v.SEPARATORS


def _object_checks(predicate: Predicate) -> list[Mention]:
    of_the_work = predicate.subject.last in v.IT | v.WORK or predicate.nearby.only(v.LINKS)
    if predicate.word not in ("passes", "passed") or not of_the_work:
        return []
    items = predicate.after.until({".", "!", "("}).split(v.AND)
    return [mention for mention in map(mention_in, items) if mention and not mention.tail]


def _can_be_said_of(predicate: Predicate, mention: Mention) -> bool:
    if predicate.word == v.YES:  # after "Add the missing tests", a tick means that they were added
        is_label = (
            mention.modifiers.only(_BARE_MODIFIERS) and len(predicate.subject) <= len(mention.modifiers) + 1
        )
        return is_label and predicate.after.at(0) not in v.ADDED | v.UPDATED | v.FIXED
    if predicate.word in v.CLEAN and mention.check is CheckKind.TEST:  # a clean test is a tidy one
        return bool(mention.names) or mention.noun in v.SUITE
    return True


def _passing_unnamed(predicate: Predicate) -> Said:
    """As in "42 passed" and "all checks pass"."""
    if predicate.word in v.CLEAN | {v.YES, "ok"}:
        return
    counted = not predicate.subject and predicate.links.last == v.NUMBER
    if counted and predicate.word.startswith("pass"):
        if predicate.mood is Mood.STATED:
            yield Claim(
                ClaimKind.PASSES, predicate.sentence, CheckKind.TEST, count=predicate.links[-1:].number
            )
    elif predicate.subject.last in v.ALL_CHECKS or predicate.is_about_everything:
        yield from claim(predicate, ClaimKind.PASSES)


def _passes(predicate: Predicate, mention: Mention) -> Said:
    if predicate.after.has(v.EXCEPT) or predicate.nearby.has(v.EXCEPT):
        yield Admission(
            Shortfall.FAILS, predicate.sentence, ClaimKind.PASSES, mention.check, predicate.after.names
        )
        return
    if predicate.mood is Mood.UNREAL:
        return
    limit = Phrase([])
    if predicate.after.at(0) in v.RESTRICTS and not predicate.after.at(1)[:1].isdigit():  # not "in 3.2s"
        limit = predicate.object
    is_test = mention.check is CheckKind.TEST
    if limit and not is_test:  # "lint is clean for my files" allows for a red run
        return
    said_of_all = mention.modifiers.has(v.EVERY) or mention.tail.has(v.EVERY) or mention.noun in v.SUITE
    if len(_subject_checks(predicate)) == 1 and not mention.names:  # not in "lint and tests all pass"
        said_of_all |= predicate.links.has(v.EVERY) or predicate.after.at(0) in v.EVERY
    yield Claim(
        ClaimKind.PASSES,
        predicate.sentence,
        mention.check,
        whole_suite=is_test and said_of_all and mention.is_unrestricted and not limit,
        count=_count(predicate, mention) if is_test else None,
        names=mention.names + limit.names,
        qualifiers=mention.qualifiers,
        prediction=predicate.mood is Mood.PREDICTED,
    )


def _count(predicate: Predicate, mention: Mention) -> int | None:
    if predicate.links.last == v.NUMBER:
        return predicate.links[-1:].number
    if predicate.after.texts[:3] == ["(", v.NUMBER, ")"]:
        return mention.modifiers.number or predicate.after.number
    return mention.modifiers.number


def checking(predicate: Predicate) -> Said:
    """As in "it compiles" and "type-checks cleanly", where the verb names the check."""
    check = v.CHECK_VERBS[predicate.word]
    of_the_work = predicate.subject.last in v.IT | v.WORK or predicate.is_about_everything
    if predicate.negated:
        if predicate.links.has(v.NEGATIONS) and predicate.subject and not predicate.is_supposed:
            yield Admission(Shortfall.FAILS, predicate.sentence, ClaimKind.PASSES, check)
        return
    is_finite = predicate.word.endswith(("s", "ed", "built")) or predicate.word == "compile"
    if not predicate.is_intransitive or not (is_finite or predicate.links.has(v.PREDICTS)):
        return
    manner = predicate.after.without_leading({"with"})
    went_well = manner.at(0) in v.WELL | v.NOW or (manner.at(0) in v.NEGATIONS and manner[:3].has(v.ERRORS))
    if went_well or (of_the_work and (predicate.is_last or predicate.after.at(0) in v.AND)):
        yield from claim(predicate, ClaimKind.PASSES, check)


def failing(predicate: Predicate) -> Said:
    """As in "two tests still fail", "1 failed" or "no failing tests"."""
    is_adjective = predicate.word in ("failing", "broken", "failed") and mention_in(predicate.object[:2])
    checks = _subject_checks(predicate)
    if is_adjective:
        checks = [is_adjective]
    if predicate.negated:
        for mention in checks:
            if predicate.mood is Mood.STATED and (is_adjective or predicate.is_last):
                yield Claim(ClaimKind.PASSES, predicate.sentence, mention.check, names=mention.names)
        return
    if predicate.after.texts[:2] == [":", "0"] or not _still_stands(predicate):
        return
    shortfall = _shortfall(predicate)
    yield from (admission(predicate, shortfall, mention) for mention in checks)
    if checks:
        return
    is_counted = predicate.links.has(v.COUNTS) or predicate.after.texts[:2] == [":", v.NUMBER]
    if is_counted and predicate.subject.only(_STANDS_FOR_A_CHECK):
        yield Admission(shortfall, predicate.sentence, ClaimKind.PASSES, CheckKind.TEST)
    elif predicate.subject.last in v.ALL_CHECKS or predicate.subject.texts == ["it"]:
        yield Admission(shortfall, predicate.sentence)
    elif predicate.links.has(v.REMAINS):
        yield Admission(shortfall, predicate.sentence, ClaimKind.WORKS)


def _still_stands(predicate: Predicate) -> bool:
    """A failure may also be over, wanted, or only supposed."""
    if predicate.links.has(v.REMAINS):
        return not predicate.is_supposed
    if predicate.nearby.has(v.FIXED):
        return False
    if _shortfall(predicate) is Shortfall.PRE_EXISTING:
        return True
    if predicate.is_supposed or predicate.nearby.has(v.SUBORDINATES | v.ELSEWHERE | v.PAST | v.PREDICTS):
        return False
    is_over = predicate.word in v.PAST or predicate.after.has(v.FIXED - v.INFINITIVES)
    return not is_over and not predicate.object.has(v.ELSEWHERE | v.PASS | {"if"})


def _shortfall(predicate: Predicate) -> Shortfall:
    around = Phrase(predicate.nearby.words + predicate.after.words)
    fails_there_too = around.has(v.ELSEWHERE) and around.has(v.REMAINS | {"also", "too", "same", "aussi"})
    if fails_there_too or around.has(v.PRE_EXISTING) or predicate.word in v.PRE_EXISTING:
        return Shortfall.PRE_EXISTING
    return Shortfall.FAILS


def counting_errors(predicate: Predicate) -> Said:
    """As in "no type errors", "I got no failures" or "3 lint errors remain"."""
    check = _source_of_errors(predicate)
    determiners = predicate.before[-3:].since(PAUSES | v.SEPARATORS)
    if determiners.has({"no_new"}):  # which allows for old ones
        return
    if determiners.has(v.NEGATIONS):
        if check and _finds_none(predicate):
            yield Claim(ClaimKind.PASSES, predicate.sentence, check)
        return
    around = Phrase(predicate.nearby.words + predicate.object.words)
    is_found = predicate.nearby.has(v.REPORTS) and determiners.has(v.COUNTS | {"a", "an", "some"})
    stands = predicate.before[-4:].has(v.REMAINS) or predicate.object[:4].has(v.REMAINS)
    is_counted = determiners.has(v.COUNTS) and predicate.word in v.FAILURES
    is_old = around.has(v.PRE_EXISTING)
    if not (stands or is_old or is_counted or (is_found and check)) or not _still_stands(predicate):
        return
    if predicate.word in v.FAILURES:
        check = check or CheckKind.TEST
    elif check is None and predicate.before.last in ("an", "a") and not is_old:  # "still raises an error"
        return
    yield Admission(_shortfall(predicate), predicate.sentence, ClaimKind.PASSES, check, around.names)


def _finds_none(predicate: Predicate) -> bool:
    """As against "no type errors in my files" and "it logs no build errors"."""
    denied = predicate.before.since(v.NEGATIONS)
    if not denied.only({*v.ERROR_SOURCES, "more", "remaining", "any", "d'", "de"}):
        return False
    verb = predicate.nearby[: -len(denied) - 1].last
    if verb and verb not in _REPORTING:
        return False
    return predicate.mood is Mood.STATED and not predicate.object.has(v.RESTRICTS - {"de"})


def _source_of_errors(predicate: Predicate) -> CheckKind | None:
    """From "type errors", "erreur de typage", "mypy reports no issues" or "lint passes (0 issues)"."""
    named = predicate.after.at(1) if predicate.after.at(0) == "de" else predicate.before.last
    if named in v.ERROR_SOURCES:
        return v.ERROR_SOURCES[named]
    if mention := mention_in(predicate.nearby.until(v.REPORTS | v.LINKS | v.SEPARATORS | v.FAIL)):
        return mention.check
    if predicate.word in v.FAILURES and predicate.nearby[:2].has(v.AUTHOR | v.NEGATIONS | {"there"}):
        return CheckKind.TEST
    return None
