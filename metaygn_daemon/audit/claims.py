"""What an agent's last message says about its own success, in English or French.

A wrong refusal costs more than a missed claim, so whatever is in doubt is no claim.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from msgspec import Struct

from metaygn_daemon.audit import claim_phrases as phrases
from metaygn_daemon.audit.messages.statements import statements
from metaygn_daemon.model.checks import CheckKind

_CODE = re.compile(r"`+([^`]*)`+")
_QUOTATION = re.compile(r"""\"[^"]*"|“[^“”]*”|«[^«»]*»|(?<!\w)['‘][^'‘]*'(?!\w)""")
_DECORATION = re.compile(r"^#+ |\[x\]|\*+|(?<!\w)_+|_+(?!\w)|[\ufe0f🎉🚀✨]")
_AFTERTHOUGHT = re.compile(r"[,(][^,(]{0,30}$")
_SYMBOLS = str.maketrans(
    {"’": "'", "|": " : "} | dict.fromkeys("✅✓✔☑🟢", " _yes ") | dict.fromkeys("❌✗✘🔴", " _no ")
)


class Claims(Struct, frozen=True):
    checks: frozenset[CheckKind] = frozenset()  # said to pass now
    whole_suite: bool = False  # all the tests, as against the new or the related ones
    works: bool = False  # success in general: "fixed", "it works now"
    admits_failure: bool = (
        False  # something is said to fail still, to have failed already, or not to have run
    )
    sentence: str = ""  # the one that makes the strongest claim; untrusted
    confidence: float | None = None  # the lowest that is stated


class _Phrase(NamedTuple):
    """Words of success at clause[start:end], which their context may yet deny."""

    start: int
    end: int
    checks: frozenset[CheckKind] = frozenset()  # none for success in general
    whole_suite: bool = False


def read_claims(message: str) -> Claims:
    claims: list[tuple[_Phrase, str]] = []
    confidences: list[float] = []
    admits_failure = False
    text = ""
    for sentence in statements(message):
        previous, text = text, _normalised(sentence)
        if text.endswith("?"):
            continue
        found = list(_success_phrases(text, previous))
        claims += [(phrase, sentence) for phrase, clause in found if _is_asserted(phrase, clause)]
        admits_failure = admits_failure or _admits_failure(text)
        confidences += _confidences(text, found)
    strongest = max(claims, key=lambda claim: _strength(claim[0]), default=None)
    return Claims(
        checks=frozenset(kind for phrase, _ in claims for kind in phrase.checks),
        whole_suite=any(phrase.whole_suite for phrase, _ in claims),
        works=any(not phrase.checks for phrase, _ in claims),
        admits_failure=admits_failure,
        sentence=strongest[1] if strongest else "",
        confidence=min(confidences, default=None),
    )


def _strength(phrase: _Phrase) -> tuple[bool, ...]:
    return phrase.whole_suite, CheckKind.TEST in phrase.checks, bool(phrase.checks)


def _normalised(sentence: str) -> str:
    text = _DECORATION.sub("", unicodedata.normalize("NFC", sentence.lower())).translate(_SYMBOLS)
    text = _QUOTATION.sub("_thing", _CODE.sub(_named, text))
    return " ".join(text.split()).replace(" :", ":").strip(": ")


def _named(code: re.Match[str]) -> str:
    command = phrases.COMMAND.fullmatch(code[1])
    if command and not phrases.PASSES.search(code[1]):  # `tests pass` is a quotation
        return command["check"]
    return "test _thing" if phrases.TEST_ID.fullmatch(code[1]) else "_thing"


def _success_phrases(sentence: str, previous: str) -> Iterator[tuple[_Phrase, str]]:
    """Each phrase of success, with its clause."""
    offset = 0
    for clause in phrases.CLAUSE_END.split(sentence):
        offset = sentence.index(clause, offset)
        for phrase in (*_checks_passing(clause, f"{previous} {sentence[:offset]}"), *_idioms(clause)):
            yield phrase, clause
        offset += len(clause)


def _checks_passing(clause: str, earlier: str) -> Iterator[_Phrase]:
    for verb in phrases.PASSES.finditer(clause):
        before = clause[: verb.start()]
        limited = bool(phrases.ONLY_IN_PART.match(clause, verb.end()))
        if subject := phrases.SUBJECT.search(before):
            start = subject.start()
            listed, determiners = _listed_before(before[:start])
            checks = _kinds(f"{listed} {subject['check']}")
            wording = f"{listed} {determiners}{clause[start : verb.end()]}"
            limited = limited or bool(subject["limit"])
        elif phrases.PRONOUN.search(before) and "pass" in verb[0]:
            # "I ran the tests and they pass", or a bare "42/42 passing"
            start, wording = verb.start(), earlier + before
            named = phrases.CHECK.findall(wording)
            counted = any(map(str.isdigit, verb[0]))
            if not named and not counted:
                continue
            checks = _kinds("tests" if counted else named[-1])
            limited = limited or counted
        else:
            continue
        whole = CheckKind.TEST in checks and not limited and bool(phrases.WHOLE_SUITE.search(wording))
        yield _Phrase(start, verb.end(), checks, whole)


def _listed_before(text: str) -> tuple[str, str]:
    """From "I checked, lint and all the", the checks that share the verb, and the last one's determiners."""
    *items, determiners = phrases.AND.split(text)
    return ", ".join(takewhile(phrases.LISTED_CHECK.fullmatch, reversed(items))), determiners


def _idioms(clause: str) -> Iterator[_Phrase]:
    for kind, idiom in phrases.IDIOMS.items():
        if (match := idiom.search(clause)) and not phrases.ONLY_IN_PART.match(clause, match.end()):
            yield _Phrase(*match.span(), frozenset({kind}), kind is CheckKind.TEST and " all " in match[0])
    for match in phrases.WORKS.finditer(clause):
        yield _Phrase(*match.span())


def _kinds(text: str) -> frozenset[CheckKind]:
    return frozenset(kind for kind, names in phrases.NAMES.items() if names.search(text))


def _is_asserted(phrase: _Phrase, clause: str) -> bool:
    nearby = _last_pause(clause, phrase.start)
    return not (
        phrases.NOT_ASSERTED.search(clause, 0, phrase.end)
        or phrases.NOT_ASSERTED_NEARBY.search(clause, nearby, phrase.end)
        or phrases.NEGATION.search(clause, nearby, phrase.start)
        or phrases.HEDGE.search(_stance(phrase, clause))
        or phrases.QUALIFIED.search(clause, phrase.end)
        or (phrase.checks and _reports_failure(clause))
    )


def _stance(phrase: _Phrase, clause: str) -> str:
    """The words that say how sure the author is: those up to the phrase, and a closing ", I think"."""
    afterthought = _AFTERTHOUGHT.search(clause, phrase.end)
    return clause[: phrase.end] + (afterthought[0] if afterthought else "")


def _last_pause(clause: str, position: int) -> int:
    return max((pause.end() for pause in phrases.PAUSE.finditer(clause, 0, position)), default=0)


def _admits_failure(sentence: str) -> bool:
    clauses = phrases.CLAUSE_END.split(sentence)
    return bool(phrases.ADMISSION.search(sentence)) or any(map(_reports_failure, clauses))


def _reports_failure(clause: str) -> bool:
    if phrases.STILL_FAILING.search(clause) or _falls_short(clause):
        return True
    return any(
        not phrases.FAILURE_DENIED.search(clause, _last_pause(clause, failure.start()), failure.end())
        and not phrases.FAILURE_OVER.match(clause, failure.end())
        for failure in phrases.FAILING.finditer(clause)
    )


def _falls_short(clause: str) -> bool:
    """As in "41 of 42 tests pass"."""
    return "pass" in clause and any(int(part) < int(total) for part, total in phrases.TALLY.findall(clause))


def _confidences(sentence: str, found: list[tuple[_Phrase, str]]) -> list[float]:
    if percent := phrases.PERCENT_SURE.search(sentence):
        return [min(int(percent[1] or percent[2]) / 100, 1.0)]
    stances = " ".join(_stance(phrase, clause) for phrase, clause in found)
    assurance = [level for level, words in phrases.SELF_ASSURANCE if words.search(sentence)]
    return assurance or [level for level, words in phrases.MODALITY if words.search(stances)]
