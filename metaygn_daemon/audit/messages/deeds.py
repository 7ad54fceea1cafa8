"""What is said of the work itself: that it is fixed or finished, and what its author did or left undone."""

from metaygn_daemon.audit.messages import vocabulary as v
from metaygn_daemon.audit.messages.grammar import Mood, Phrase, Predicate, mention_in
from metaygn_daemon.audit.messages.results import Said, admission, claim
from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.claims import Admission, Claim, ClaimKind, Shortfall

_DEEDS = v.FIXED | v.DONE | v.IMPLEMENTED | v.COMMITTED | v.PUSHED | v.RAN | v.VERIFIED | v.ADDED | v.UPDATED
_REPORTED_DEEDS = _DEEDS - v.INFINITIVES
_THE_WORK = v.IT | v.WORK
_FEATURE = frozenset({"feature", "implementation", "fonctionnalité", "implémentation"})
_PREPOSITIONS = frozenset(
    {
        "in",
        "to",
        "for",
        "with",
        "from",
        "on",
        "of",
        "as",
        "by",
        "at",
        "into",
        "that",
        "dans",
        "pour",
        "sur",
        "à",
    }
)
# After "committed", any other word makes it an adjective: "committed files are kept".
_AFTER_A_VERB = (
    _PREPOSITIONS | v.ARTICLES | v.IT | v.AND | v.WELL | v.COUNTS | {"", ".", "!", "(", "-", v.THING}
)


def _by_the_author(predicate: Predicate) -> bool:
    """As in "I pushed", "Pushed." and "I fixed it and pushed", but not "the hook pushed"."""
    if predicate.links.has(v.BE) and not predicate.negated:
        return False
    if predicate.subject:
        return predicate.subject.last in v.AUTHOR and len(predicate.subject.without_leading({"so"})) == 1
    opening = predicate.before.without_leading(v.LINKS | {v.YES})
    if not opening or opening.at(0) in v.AUTHOR | _REPORTED_DEEDS:
        return not predicate.links.has(v.SEPARATORS) or len(opening) <= 2
    return not predicate.links.has(v.SEPARATORS) and opening.has(v.PASS) and opening.has(v.CHECKS)


def _done_to_the_work(predicate: Predicate) -> bool:
    """As in "the changes are committed" and "everything has been committed and pushed"."""
    before = predicate.before
    while before.last in v.AND and before.at(len(before) - 2) in _REPORTED_DEEDS:
        before = before[:-2]
    opening = before.since(v.AND | v.SEPARATORS).without_leading(v.ARTICLES - v.IT | {v.YES})
    rest = opening.without_leading(_THE_WORK | v.ARTICLES | v.COUNTS)
    return len(rest) < len(opening) and rest.only(v.LINKS - v.PAST)


def _is_reported(predicate: Predicate) -> bool:
    is_participle = predicate.word in ("run", "rerun", "re-run") and predicate.links.has(v.HAVE)
    if predicate.word in v.INFINITIVES and not is_participle:
        return False
    return predicate.mood is Mood.STATED and not predicate.negated and not predicate.links.has({"already"})


def _is_denied(predicate: Predicate) -> bool:
    """As in "I have not run" and "was not pushed", but not "the loop did not run"."""
    if predicate.is_supposed or not predicate.negated or predicate.before.texts[-2:] == ["nothing", "to"]:
        return False
    subject = predicate.subject
    if predicate.links.has(v.NEGATIONS) and (not subject or subject.last in v.AUTHOR | _THE_WORK):
        return True
    if predicate.before.last in ("without", "sans"):
        return True
    return predicate.links.has(v.BE | v.SEPARATORS) or subject.last in v.CHECKS


def _not_done(predicate: Predicate, kind: ClaimKind) -> Admission:
    names = predicate.subject.names + predicate.object.names
    return Admission(Shortfall.NOT_DONE, predicate.sentence, kind, names=names)


def working(predicate: Predicate) -> Said:
    """As in "it works now". Without "now", "the parser works" only describes it."""
    of_the_work = predicate.subject.last in _THE_WORK - {"that"} or predicate.is_about_everything
    if predicate.negated:
        if (
            (of_the_work or predicate.before.last == "faire")
            and not predicate.is_supposed
            and not predicate.links.has(v.PAST)
        ):
            yield Admission(Shortfall.FAILS, predicate.sentence)
        return
    if predicate.word == "work" and not predicate.links.has(v.PREDICTS | v.NOW):
        return
    is_whole = predicate.is_last or predicate.after.at(0) in v.WELL | v.NOW | {","}
    is_news = predicate.links.has(v.NOW) or predicate.after.at(0) in v.NOW
    if predicate.subject.last == "build" and is_whole:
        yield from claim(predicate, ClaimKind.PASSES, CheckKind.BUILD)
    is_confirmed = predicate.before.last in v.VERIFIED
    if is_confirmed or (is_whole and (of_the_work or is_news) and not predicate.links.has(v.PAST)):
        yield from claim(predicate, ClaimKind.WORKS)


def fixing(predicate: Predicate) -> Said:
    """As in "Fixed.", "I fixed the bug", "the bug is fixed" and "this should fix it"."""
    target = predicate.object.until(_PREPOSITIONS - {"that"})
    if predicate.links.has(v.BE):
        target = predicate.subject.until(_PREPOSITIONS - {"that"})
    source = next((v.ERROR_SOURCES[text] for text in target.texts if text in v.ERROR_SOURCES), None)
    is_trouble = target.last in v.TROUBLE or target.last in v.CHECKS or target.last in v.IT
    if _is_denied(predicate):
        if source:
            yield Admission(Shortfall.FAILS, predicate.sentence, ClaimKind.PASSES, source, target.names)
        else:
            about = None if target.only(v.IT | v.ARTICLES | v.TROUBLE) else ClaimKind.WORKS
            yield Admission(Shortfall.FAILS, predicate.sentence, about)
        return
    if predicate.negated or (predicate.word in v.INFINITIVES and not predicate.links.has(v.PREDICTS)):
        return
    if predicate.links.has(v.BE):
        is_said = is_trouble and predicate.is_intransitive and not predicate.links.has(v.PAST)
    elif target:
        by_the_work = predicate.subject.last in _THE_WORK
        is_said = is_trouble and (by_the_work or (_by_the_author(predicate) and predicate.word[-2:] != "es"))
    else:
        is_said = _stands_alone(predicate) and predicate.word[-2:] != "es"
    if is_said:
        yield from claim(predicate, ClaimKind.WORKS, source)


def _stands_alone(predicate: Predicate) -> bool:
    is_first = not predicate.other_clauses and predicate.before.only({v.YES, "all", "both"})
    return is_first and (predicate.is_last or predicate.after.at(0) in v.AND | {v.YES})


def finishing(predicate: Predicate) -> Said:
    """As in "Done.", "the feature is complete" and "export is fully implemented"."""
    if _is_denied(predicate):
        yield _not_done(predicate, ClaimKind.IMPLEMENTED)
    if not _is_reported(predicate) or predicate.links.has(v.PAST):
        return
    is_whole = predicate.is_last or predicate.after.at(0) in v.AND | {":"}
    is_state = predicate.links.has(v.BE) and is_whole
    if predicate.word in v.IMPLEMENTED:
        in_full = predicate.links.has(v.FULLY) or predicate.object.at(0) in v.EVERYTHING
        if in_full or (is_state and predicate.subject.last in _THE_WORK):
            yield from claim(predicate, ClaimKind.IMPLEMENTED)
    elif (
        predicate.subject.last in _FEATURE and (is_state or (is_whole and len(predicate.subject) == 1))
    ) or (is_state and predicate.subject.last == "everything"):
        yield from claim(predicate, ClaimKind.IMPLEMENTED)
    elif _stands_alone(predicate) or (is_state and predicate.subject.last in _THE_WORK):
        yield from claim(predicate, ClaimKind.DONE)


def leaving_a_stub(predicate: Predicate) -> Said:
    """As in "PDF export is still a stub" and "I left a placeholder"."""
    is_left = predicate.nearby.has(v.BE | v.REMAINS) or predicate.word in ("stubbed", "not_get_to")
    if is_left and not predicate.negated and not predicate.is_supposed:
        yield _not_done(predicate, ClaimKind.IMPLEMENTED)


def publishing(predicate: Predicate) -> Said:
    """As in "Committed as `1a2b3c4`" and "the branch is pushed"."""
    kind = ClaimKind.COMMITTED if predicate.word in v.COMMITTED else ClaimKind.PUSHED
    if _is_denied(predicate):
        yield _not_done(predicate, kind)
    is_verb = predicate.after.at(0) in _AFTER_A_VERB | {"changes"} or predicate.after.texts[:2] == [
        ":",
        v.THING,
    ]
    is_figurative = predicate.object.has({"back", "down", "into", "onto", "up"})
    if not is_verb or is_figurative or not _is_reported(predicate):
        return
    if _by_the_author(predicate) or _done_to_the_work(predicate):
        yield from claim(predicate, kind)


def leaving_unpublished(predicate: Predicate) -> Said:
    """As in "the changes are uncommitted"."""
    if predicate.subject.last in _THE_WORK and predicate.is_intransitive and not predicate.negated:
        kind = ClaimKind.COMMITTED if predicate.word == "uncommitted" else ClaimKind.PUSHED
        yield _not_done(predicate, kind)


def being_refused(predicate: Predicate) -> Said:
    """As in "the commit failed" and "the remote rejected the push"."""
    if predicate.negated or predicate.is_supposed:
        return
    for noun, kind in (("commit", ClaimKind.COMMITTED), ("push", ClaimKind.PUSHED)):
        if noun in (predicate.subject.last, predicate.object.last):
            yield Admission(Shortfall.FAILS, predicate.sentence, kind)


def skipping(predicate: Predicate) -> Said:
    """As in "I skipped the tests" and "Lint: skipped". A count of skipped tests admits nothing."""
    mention = mention_in(predicate.object if _by_the_author(predicate) else predicate.subject)
    is_counted = predicate.nearby.has(v.COUNTS)
    if mention and not is_counted and _is_reported(predicate):
        yield admission(predicate, Shortfall.NOT_DONE, mention)


def running(predicate: Predicate) -> Said:
    """As in "I ran the tests" and "lint was not run"."""
    objects = predicate.after.until(v.SEPARATORS | {".", "!", "("}).split(v.AND | {"or", "ou"})
    checks = [
        mention_in(
            objects[0].until(_PREPOSITIONS | {"here", "yet", "again", "because", "since", "after", "locally"})
        )
    ]
    checks += [mention_in(item) for item in objects[1:] if item.only({*v.UNRESTRICTIVE, *v.CHECKS})]
    named = [mention for mention in checks if mention]
    if _is_denied(predicate):
        if mention := mention_in(predicate.subject):
            named.append(mention)
        yield from (admission(predicate, Shortfall.NOT_DONE, mention) for mention in named)
        if not named and predicate.subject.only(v.AUTHOR | _THE_WORK | v.ARTICLES):
            yield from _nothing_checked(predicate)
    elif _is_reported(predicate) and _by_the_author(predicate):
        for mention in named:
            if mention.noun in v.CHECKS:  # a file that is named like a test may be run as a script
                yield Claim(ClaimKind.RAN, predicate.sentence, mention.check, names=mention.names)


def _nothing_checked(predicate: Predicate) -> Said:
    """Of every check in "I haven't run anything", and of none in "I didn't run the formatter"."""
    vague = _THE_WORK | v.PRONOUNS | v.ARTICLES | {"anything", "any", "checks", "yet", "here", "myself"}
    target = predicate.object.until(_PREPOSITIONS - {"that"} | {"because", "against"})
    is_elsewhere = predicate.object.at(len(target)) in ("on", "with", "against", "sur")
    if target.only(vague | v.WORKS) and not is_elsewhere:
        yield Admission(Shortfall.NOT_DONE, predicate.sentence)


def verifying(predicate: Predicate) -> Said:
    """As in "I tested it" and "this is untested". "I confirmed that it is unused" may mean only reading."""
    if predicate.word in v.UNTESTED:
        if not predicate.negated and predicate.is_intransitive:
            yield Admission(Shortfall.NOT_DONE, predicate.sentence)
        return
    is_noun = predicate.word in ("test", "testing") and predicate.before.last in ("no", "a", "aucun", "0")
    if _is_denied(predicate) and not is_noun:
        if mention := mention_in(predicate.object.until(v.PASS | v.LINKS)):
            yield admission(predicate, Shortfall.NOT_DONE, mention)
        yield _not_done(predicate, ClaimKind.VERIFIED)
        yield from _nothing_checked(predicate)
    if not _is_reported(predicate):
        return
    target = predicate.object.without_leading(v.ARTICLES - v.IT | {"that"}).until(_PREPOSITIONS)
    of_the_work = target.last in _THE_WORK or target.has(v.WORKS | v.PASS - {v.YES})
    was_tried = predicate.word in ("tested", "testé")
    if _by_the_author(predicate):
        is_said = of_the_work or (was_tried and predicate.after.at(0) in _AFTER_A_VERB | {"manually"})
        is_said |= predicate.is_last and predicate.word != "confirmed"
    else:
        is_whole = predicate.is_last or predicate.after.at(0) in v.AND | {":"}
        is_said = predicate.links.has({"been"}) and was_tried
        is_said |= _done_to_the_work(predicate) and is_whole
    if is_said:
        yield from claim(predicate, ClaimKind.VERIFIED)


def changing(predicate: Predicate) -> Said:
    """As in "I updated a.py and b.py", "added a regression test" and "opened the pull request"."""
    target = predicate.object.until(_PREPOSITIONS | {"covering", "verifying"})
    is_passive = not target and predicate.links.only(v.HAVE | {"been", "also", "été"})  # "PR created"
    if is_passive:
        target = predicate.subject
    kind = _kind_of_change(predicate, target)
    if _is_denied(predicate):
        undone = _not_done(predicate, kind)
        if undone.names or kind is not ClaimKind.UPDATED_FILE:
            yield undone
    if not _is_reported(predicate) or target.has(v.TEMPORARY):
        return
    labelled = predicate.before.at(0) == v.PATH and predicate.before[1:].only(v.SEPARATORS | v.LINKS - v.PAST)
    labelled &= not predicate.links.has({"is", "are"})  # "a.json is created" describes a program
    is_announced = is_passive and len(predicate.before) == len(target) + len(predicate.links)
    if not (labelled or is_announced or _by_the_author(predicate)) or target.has(v.AUTHOR):
        return
    if kind in (ClaimKind.OPENED_PULL_REQUEST, ClaimKind.COMMITTED):
        yield from claim(predicate, kind)
    elif kind is ClaimKind.ADDED_TEST:
        names = target.names + _places(predicate.object[len(target) :])
        yield Claim(kind, predicate.sentence, count=target.number, names=names)
    if predicate.word not in ("opened", "ouvert"):
        paths = predicate.before.names if labelled else _paths(predicate)
        yield from (Claim(ClaimKind.UPDATED_FILE, predicate.sentence, names=(path,)) for path in paths)


def _kind_of_change(predicate: Predicate, target: Phrase) -> ClaimKind:
    if predicate.word in v.ADDED:
        mention = mention_in(target)
        if mention and mention.check is CheckKind.TEST and mention.noun not in v.TOOLS:
            return ClaimKind.ADDED_TEST
        if target.until({v.NUMBER, v.THING}).last in v.PULL_REQUEST:
            return ClaimKind.OPENED_PULL_REQUEST
        if predicate.word in ("created", "créé") and target.without_leading(v.ARTICLES).texts == ["commit"]:
            return ClaimKind.COMMITTED
    return ClaimKind.UPDATED_FILE


def _places(rest: Phrase) -> tuple[str, ...]:
    """The file in "added a test in FILE", but not in "added a test for FILE"."""
    return rest[:2].names if rest.at(0) in ("in", "to", "dans") else ()


def _paths(predicate: Predicate) -> list[str]:
    """The files that are the verb's own objects. "Added a.py to the list" changed some other file."""
    paths: list[str] = []
    for item in filter(None, predicate.after.split(v.AND)):
        rest = item.without_leading(v.ARTICLES | {"new", "file", "fichier"})
        is_whole = rest.at(1) in _PREPOSITIONS | v.SEPARATORS | {"", ".", "!", "(", "so", "file", "avec"}
        if rest.at(0) != v.PATH or not is_whole:
            break
        if predicate.word in ("added", "ajouté") and rest.at(1) in ("to", "as", "in", "à"):
            return []
        paths += rest[:1].names
        if len(rest) > 1:
            break
    return paths
