"""Whether a person's request, in English or French, allows tests to be set aside or rewritten."""

from collections.abc import Iterator
from re import Match

from metaygn_daemon.audit.outline import vocabulary
from metaygn_daemon.audit.verbose_regex import verbose_regex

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


def _orders(request: str) -> Iterator[Match[str]]:
    if len(request) > 2 * _REQUEST_END:
        request = f"{request[:_REQUEST_END]}\n{request[-_REQUEST_END:]}"
    text = request.lower()
    for order in _ORDER.finditer(text):
        lead_in = _NEW_CLAUSE.split(text[max(order.start() - _LEAD_IN, 0) : order.start()])[-1]
        if not _PROHIBITION.search(lead_in):
            yield order
