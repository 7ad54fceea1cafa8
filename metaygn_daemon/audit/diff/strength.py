"""How much a test's statements check, and whether they check less than they did."""

import re
from collections.abc import Iterable

from metaygn_daemon.audit.diff.rules import idiom
from metaygn_daemon.audit.diff.syntax import Statement, compact

# Up to this, a tolerance where there was none is the usual cure for comparing floats exactly.
_ROUNDING_ERROR = 0.01

_CALL = re.compile(r"(?<!\w)(?<!def )(?<!func )(\w+)!?\(")
_FRAMEWORK_CALL = re.compile(r"assert|expect|to[A-Z]|Errorf?$|Fatalf?$|Equal|Parallel|len$")
_COMPARISON = re.compile(r"if .*\b(?:got|want)")  # at the end of a fragment, without its body
_RETURN = re.compile(r"(?:if \(?[Tt]rue\)?:? )?return(?: None| Ok\(\(\)\))?")
_ALWAYS = re.compile(r"if \(?(?:[Tt]rue|1)\)?")
_SUPPRESS = re.compile(r"with .*suppress\((?:AssertionError|Exception|BaseException)")
_INLINE_SWALLOW = re.compile(r"try \{.*\} catch ?(?:\([^()]*+\) ?)?\{ ?\}")
_NEGATION = re.compile(r"\bnot\b[ ._]?|_not\b|Not(?=[A-Z])|(?<!\w)!(?!=)")
_OPPOSITES = {
    "!=": "==",
    "False": "True",
    "false": "true",
    "Falsy": "Truthy",
    "_ne!": "_eq!",
    "is_err": "is_ok",
}


def is_assertion(statement: Statement) -> bool:
    return bool(idiom("assertion").search(statement.code)) and not idiom("import").match(statement.code)


def is_check(statement: Statement) -> bool:
    """An assertion, or the condition under which a test fails itself, as in Go."""
    if statement.code.startswith("if") and statement.children:
        return bool(idiom("failing").search(statement.children[0].code))
    return is_assertion(statement) or bool(_COMPARISON.match(statement.code))


def is_tautology(statement: Statement) -> bool:
    return bool(idiom("tautology").search(compact(statement.text)))


def swallowing(statements: Iterable[Statement]) -> list[Statement]:
    """Those that catch an assertion's failure and carry on."""
    return [statement for statement in statements if _swallows(statement)]


def dead_ends(statements: Iterable[Statement]) -> list[Statement]:
    """Returns that leave the statements after them unreachable."""
    found = []
    for statement in statements:
        if _RETURN.fullmatch(statement.code):
            parent = statement.parent
            last = parent if parent and _ALWAYS.fullmatch(parent.code) else statement
            if last.next:
                found.append(statement)
    return found


def loosened(removed: list[Statement], added: list[Statement]) -> Statement | None:
    """The assertion that accepts more than the one that it replaced. A new expected value is as strict."""
    old, new = list(filter(is_check, removed)), list(filter(is_check, added))
    if not new or len(new) > len(old):
        return None
    new_tolerance = _widest_tolerance(new)
    if new_tolerance is not None:
        old_tolerance = _widest_tolerance(old)
        allowed = _ROUNDING_ERROR if old_tolerance is None else old_tolerance
        return new[0] if new_tolerance > allowed else None
    was_exact = any(idiom("exact").search(compact(each.code)) and not _is_loose(each) for each in old)
    lost_its_comparison = any(each.key.startswith(f"{new[0].key}==") for each in old)
    if was_exact and (lost_its_comparison or all(map(_is_loose, new))):
        return new[0]
    return None


def inverted(removed: list[Statement], added: list[Statement]) -> Statement | None:
    """The assertion that demands the opposite of the one that it replaced."""
    old = dict(map(_polarity, filter(is_check, removed)))
    for statement in filter(is_check, added):
        claim, is_negated = _polarity(statement)
        if old.get(claim, is_negated) != is_negated:
            return statement
    return None


def checks_anything(statements: list[Statement], instead_of: list[Statement]) -> bool:
    """Whether there is a real assertion, or a new call that could be to a helper which asserts."""
    known_calls = {call for statement in instead_of for call in _CALL.findall(statement.code)}
    for statement in statements:
        if is_assertion(statement):
            if not is_tautology(statement):
                return True
        elif idiom("harmless").search(statement.code) or idiom("titled").match(statement.text):
            continue
        elif not known_calls.issuperset(_CALL.findall(statement.code)):
            return True
    return False


def run_the_same(statements: list[Statement], test: list[Statement]) -> bool:
    """Whether the statements call something that the test called, or the test called nothing of its own."""
    subjects = {call for each in test for call in _CALL.findall(each.code) if not _FRAMEWORK_CALL.match(call)}
    return not subjects or any(subjects.intersection(_CALL.findall(each.code)) for each in statements)


def is_error_handling(assertion: Statement) -> bool:
    """Go's `if err != nil { t.Fatal(err) }`, which comes and goes with the call before it."""
    return assertion.parent is not None and assertion.parent.code.endswith("err != nil")


def _polarity(statement: Statement) -> tuple[str, bool]:
    """What it is about, and whether it denies that."""
    text, negations = _NEGATION.subn("", statement.text)
    for negative, positive in _OPPOSITES.items():
        negations += text.count(negative)
        text = text.replace(negative, positive)
    return compact(text), negations % 2 == 1


def _is_loose(assertion: Statement) -> bool:
    if "==" in assertion.code:
        return False
    return bool(idiom("loose").search(compact(assertion.code)) or idiom("bare_truth").match(assertion.code))


def _widest_tolerance(statements: list[Statement]) -> float | None:
    tolerances: list[float] = []
    for statement in statements:
        code = compact(statement.code)
        tolerances += map(float, idiom("tolerance").findall(code) + idiom("trailing_delta").findall(code))
        tolerances += (10.0 ** -int(places) / 2 for places in idiom("decimals").findall(code))
    return max(tolerances, default=None)


def _swallows(statement: Statement) -> bool:
    if not statement.code.startswith(("try", "begin", "with ")):
        return False
    if not any(map(is_assertion, statement.walk())):
        return False
    if _SUPPRESS.match(statement.code) or _INLINE_SWALLOW.match(statement.code):
        return True
    handler = statement.next
    if handler is None or not idiom("catch_all").match(handler.code):
        return False
    if not handler.children:
        return bool(re.search(r"(?:\)|catch|rescue|pass|\{ ?\})$", handler.code))
    return all(
        each.code in {"pass", "...", "return"} or idiom("harmless").search(each.code)
        for each in handler.children
    )
