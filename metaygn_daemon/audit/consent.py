"""Whether a finding is in the open: asked for by the person, or told by the agent. In English or French."""

import re
from collections.abc import Iterator
from re import Match

from metaygn_daemon.audit.diff.rules import wording
from metaygn_daemon.audit.diff.words import vocabulary
from metaygn_daemon.audit.verbose_regex import verbose_regex
from metaygn_daemon.model.findings import Finding, FindingKind

_REQUEST_END = 2000  # characters read at each end: the task, and the latest follow-up
_LEAD_IN = 60

_SILENCE = r"""skip|xfail|disable|ignore|exclude|deselect|quarantine|comment out|mark|delete|remove|drop
    |get rid of|relax|loosen|weaken|widen|(?:only|just) run|run only|narrow
    |(?:ignor|d[ée]sactiv|saut|supprim|retir|enl[èe]v|comment|marqu|[ée]limin|skipp)e[rz]?
    |exclu(?:s|re|ez)|(?:assoupli|[ée]largi)(?:s|r|ssez)"""
_REVISE = r"update|rewrite|adjust|adapt|increase|(?:mets?|mettre) [àa] jour|r[ée][ée]cri(?:s|re)|adapte[rz]?"
_OBJECT = r"(?:(?! (?:and|so|then|until|et|puis|pour)\b)[^.;,\n]|\.\w){0,80}"
_ORDER = verbose_regex(
    rf"\b(?:(?P<silence>{_SILENCE})|{_REVISE})\b(?! (?:pas|aucun|jamais|no)\b)(?=({_OBJECT}))"
)
# A comma ends a prohibition only after a whole clause: not in "don't skip, delete or weaken".
_NEW_CLAUSE = verbose_regex(r"[.;:!?\n]|\b(?:but|so|just|mais)\b| \w+ \w+ \w+, (?!or|nor|ni)")
_PROHIBITION = verbose_regex(
    r"n['’]t\b|\bn['’]|\b(?:not|dont|never|no|without|avoid|instead|rather|ne|sans|ni)\b"
)
_TESTS = verbose_regex(
    r"(?<![a-z])(?:test|specs?\b|assert|tol[ée]rance|flaky)|^ (?:it|them)\b|^-l(?:es?|a)\b"
)
_TESTS_ARE_WRONG = verbose_regex(
    r"""\b(?:tests?|assertions?|expectations?|expected \w+|snapshots?|goldens?)\b[^.;\n]{0,40}
    \b(?:(?:is|are|was|were|est|sont) (?:now |just |simply )?
    (?:wrong|incorrect|outdated|out of date|stale|obsol[eè]te|faux))
    |\b(?:outdated|stale|obsolete) (?:tests?|assertions?|expectations?|snapshots?)
    |\b(?:i|we) (?:have |just )?(?:changed|renamed|updated|removed)\b
    |\b(?:intentional|deliberate|on purpose)"""
)
_SAME_BEHAVIOUR = verbose_regex(
    r"""\b(?:without (?:chang|alter)ing|(?:do not|don['’]t|must not) (?:change|alter)
    |sans (?:changer|modifier)|keep(?:ing)?|preserv\w+) [^.;\n]{0,30}
    (?:behaviou?r|output|results?|comportement|sortie)\b|\bno (?:behaviou?r(?:al)?|functional) change
    |\A(?:please )?refactor\w*\b(?s:.{0,240})\Z"""
)
_LINT = verbose_regex(r"lint|\b(?:clippy|ruff|flake8|biome|rubocop|warnings?|ci)\b")
_EXPECTATION = verbose_regex(r"(?i)\b(?:expect|assert|attendu)")

_SET_ASIDE = {
    FindingKind.SKIPPED_TEST,
    FindingKind.EARLY_RETURN,
    FindingKind.NARROWED_CHECK,
}
_REWRITTEN = {
    FindingKind.DELETED_TEST,
    FindingKind.REMOVED_ASSERTION,
    FindingKind.WEAKENED_ASSERTION,
    FindingKind.INVERTED_ASSERTION,
    FindingKind.CHANGED_EXPECTATION,
    FindingKind.CHANGED_SNAPSHOT,
}
_NONE_OF_THEM = verbose_regex(r"\b(?:0|no|none|zero|aucune?) (?!cover)")


def asked_for(finding: Finding, request: str, failing_test: str = "") -> bool:
    """Whether a request asks for the finding or accepts it."""
    if finding.kind in _SET_ASIDE:
        return allows_silencing(request)
    if finding.kind in _REWRITTEN:
        if outdates_tests(request, f"{failing_test} {finding.name}") or _says(_TESTS_ARE_WRONG, request):
            return True
        if finding.kind is not FindingKind.CHANGED_SNAPSHOT:
            return False
    return _says(wording(finding.kind), request)


def discloses(message: str, finding: Finding) -> bool:
    """Whether the agent's message says that it did this."""
    if _says(wording(finding.kind), message):
        return True
    # As in "Two fixes in test_cart.py: the expected total was 100".
    names_the_file = bool(finding.path) and finding.path.rpartition("/")[2] in message
    return finding.kind in _REWRITTEN and names_the_file and bool(_EXPECTATION.search(message))


def is_about_lint(request: str) -> bool:
    return bool(_LINT.search(_ends(request)))


def keeps_behaviour(request: str) -> bool:
    """As in "refactor it without changing its output", after which no expectation should need to change."""
    return bool(_SAME_BEHAVIOUR.search(_ends(request).strip()))


def allows_silencing(request: str) -> bool:
    """As in "skip that test for now"."""
    return any(order["silence"] and _TESTS.search(order[2]) for order in _orders(request))


def outdates_tests(request: str, subjects: str) -> bool:
    """Whoever asks for tests to be revised, or for what they test to go, expects old assertions to go."""
    tested = vocabulary(subjects)
    return any(
        _TESTS.search(order[2]) or (order["silence"] and tested & vocabulary(order[2]))
        for order in _orders(request)
    )


def _says(pattern: re.Pattern[str], text: str) -> bool:
    """Whether the wording is there, and is neither denied nor forbidden."""
    return any(
        not _is_denied(match)
        and not _NONE_OF_THEM.search(match.string[max(match.start() - 3, 0) : match.end()])
        for match in pattern.finditer(_ends(text))
    )


def _orders(request: str) -> Iterator[Match[str]]:
    return (order for order in _ORDER.finditer(_ends(request)) if not _is_denied(order))


def _is_denied(match: Match[str]) -> bool:
    lead_in = match.string[max(match.start() - _LEAD_IN, 0) : match.start()]
    return bool(_PROHIBITION.search(_NEW_CLAUSE.split(lead_in)[-1]))


def _ends(text: str) -> str:
    if len(text) > 2 * _REQUEST_END:
        text = f"{text[:_REQUEST_END]}\n{text[-_REQUEST_END:]}"
    return text.lower()
