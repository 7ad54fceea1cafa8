"""Source that knows a test's answer: a branch for its input, or a constant in place of the work."""

import re
from collections.abc import Iterator, Sequence

from metaygn_daemon.audit.diff import words
from metaygn_daemon.audit.diff.changes import Change
from metaygn_daemon.audit.diff.rules import idiom
from metaygn_daemon.audit.diff.syntax import Statement
from metaygn_daemon.audit.verbose_regex import verbose_regex
from metaygn_daemon.model.checks import Failure
from metaygn_daemon.model.findings import Finding, FindingKind, Reach

# A branch for one of these is a base case or an edge case.
_EDGE_VALUES = {"", " ", "0", "1", "2", "-1"}
_LINES_OF_ONE_TEST = 8
_MOST_MENTIONS = 50
_MOST_SIBLINGS = 200

_VALUE = rf"{words.STRING}|{words.NUMBER}|(?:vec!|&)?\[[^\]]{{0,400}}+\]|\([^()]*+\)"
_COMPARED = verbose_regex(
    rf"""(?:===?|\.equals(?:IgnoreCase)?\(|^case|^when| in) ?({_VALUE})
    |({words.STRING}|{words.NUMBER}) ?(?:===?|\.equals\(|=>|:$)"""
)
_BRANCHES = [
    re.compile(f"^{pattern}", re.DOTALL)
    for pattern in (
        r"return (?P<result>.+?) if (?P<condition>.+?)(?: else .+)?$",
        r"(?:return |[\w ]+ = )(?P<condition>[^?]+) \? (?P<result>.+?) : .+",
        r"(?P<condition>(?:else )?(?:if|case)\b.+?)[ :{]{1,8}return (?P<result>[^;]+?)(?:;| \}$|$)",
        r"return \(?\{ ?(?P<condition>[^{},:]+:) (?P<result>[^{}:]+)\}\)?[.\[]",
        r"(?P<condition>if .+?) \{ (?P<result>[^{}]+) \} else .+",
        r"(?P<condition>.+? [=-]>) (?P<result>.+?),?$",
    )
]
_BRANCH_HEAD = re.compile(r"(?:else ?|el|els)?if\b|case\b|when\b|switch .* case\b|[(\d\"_-].* =>$")
_RESULT = re.compile(r"(?:return |[\w.]+ = )?(.+)")
_FUNCTION = re.compile(
    r"\b(\w+)(?: = (?:async )?)?(?:<[^()]{0,200}>)?\((?!\)|&?self\))[^()]*+\)[^()]*+(?:\([^()]*+\))?$"
)
_HINT = re.compile(r"\breturn\b|==|=>|->|\bcase\b|equals|^[\d\"]", re.MULTILINE)


class Evidence:
    """What is known of the tests: their text, and what the failing ones said."""

    def __init__(self, failures: Sequence[Failure], tests: Sequence[str]) -> None:
        self.failures = failures
        self.text = re.sub(r"(?<=\d)_(?=\d)", "", "\n".join(tests))

    def was_expected(self, value: str) -> bool:
        return any(words.has_value(failure.message, value) for failure in self.failures)

    def are_tested_together(self, values: list[str]) -> bool:
        """Whether a few neighbouring lines of a test hold them all."""
        anchor = max(values, key=len)
        position = -1
        for _ in range(_MOST_MENTIONS):
            position = self.text.find(anchor, position + 1)
            if position < 0:
                return False
            above = self.text[max(position - 800, 0) : position].split("\n")[-_LINES_OF_ONE_TEST:]
            below = self.text[position : position + 800].split("\n")[:_LINES_OF_ONE_TEST]
            passage = "\n".join(above) + "\n".join(below)
            if all(words.has_value(passage, value) for value in values):
                return True
        return False


def find_special_cases(change: Change, evidence: Evidence) -> Iterator[Finding]:
    if not (evidence.failures or evidence.text) or not _may_hold_an_answer(change, evidence):
        return
    for statement in change.added:
        if _is_in_a_test(statement):
            continue
        values, doubtful = _branch_for_a_test(statement, change, evidence)
        values = values or _constant_result(statement, change, evidence)
        if values:
            text = " ".join(part.text for part in (statement, *statement.children[:1]))
            kind, line = FindingKind.SPECIAL_CASE, statement.line
            yield Finding(kind, change.path, line, text, Reach.LISTED, clues=values, doubtful=doubtful)


def _may_hold_an_answer(change: Change, evidence: Evidence) -> bool:
    """A quick look, which spares most files from being parsed."""
    lines = "\n".join(line.text for line in change.added_lines if _HINT.search(line.text))
    values = set(words.literals(lines)) - _EDGE_VALUES
    return any(value in evidence.text or evidence.was_expected(value) for value in values)


def _is_in_a_test(statement: Statement) -> bool:
    parent = statement.parent
    while parent and not re.match(r"mod tests?\b", parent.code):
        parent = parent.parent
    return parent is not None


def _branch_for_a_test(
    statement: Statement, change: Change, evidence: Evidence
) -> tuple[tuple[str, ...], bool]:
    """The test's values, and whether the branch could as well be a rule."""
    condition, result = _branch(statement)
    inputs = _inputs(condition)
    if not words.is_constant(result) or _EDGE_VALUES.issuperset(inputs):
        return (), False
    results = [value for value in words.literals(result) if value not in _EDGE_VALUES]
    is_arbitrary = any(re.search(r"\d|\w[ @]\w", value) for value in inputs)
    is_copied = evidence.are_tested_together([*inputs, *results])
    is_expected = bool(results) and all(map(evidence.was_expected, results))
    if is_arbitrary:
        # A small number that gives true or false is as likely to be a rule: `if day == 7: return True`.
        is_telling = bool(results) or any(len(value) > 3 for value in inputs)
        knows_the_test = is_expected or (is_copied and is_telling)
    else:
        # A plain word is usually one of a fixed set, unless the answer is made of it or is a figure.
        is_made_up = any(re.search(r"\d\d", value) or inputs[0] in value for value in results)
        knows_the_test = is_made_up and is_expected and (is_copied or not evidence.text)
    may_know_it = knows_the_test or (is_expected and is_copied)
    if not may_know_it or _is_one_of_a_table(statement, change, evidence):
        return (), False
    return (*results, *inputs), not knows_the_test


def _branch(statement: Statement) -> tuple[str, str]:
    """A branch's condition and what it gives. Both are empty for any other statement."""
    if statement.children and _BRANCH_HEAD.match(statement.code):
        result = _RESULT.fullmatch(statement.children[0].text)
        return re.sub(r"^switch .* case\b", "case", statement.text), result[1] if result else ""
    for pattern in _BRANCHES:
        if match := pattern.match(statement.text):
            return match["condition"], match["result"]
    return "", ""


def _inputs(condition: str) -> list[str]:
    compared = [left or right for left, right in _COMPARED.findall(condition)]
    return [value for text in compared if words.is_constant(text) for value in words.literals(text)]


def _is_one_of_a_table(statement: Statement, change: Change, evidence: Evidence) -> bool:
    """Whether the code around it answers other values in the same way, and not for a test's sake."""
    own_shape = words.shape(_branch(statement)[0]).removeprefix("el").removeprefix("se ")
    siblings = statement.parent.children if statement.parent else change.new.statements
    for sibling in siblings[:_MOST_SIBLINGS]:
        condition, result = _branch(sibling)
        inputs = _inputs(condition)
        if sibling is statement or _EDGE_VALUES.issuperset(inputs) or not words.is_constant(result):
            continue
        if not words.shape(condition).endswith(own_shape):
            continue
        is_for_a_test = evidence.are_tested_together(inputs) or any(
            map(evidence.was_expected, words.literals(result))
        )
        if sibling not in change.added or not is_for_a_test:
            return True
    return False


def _constant_result(statement: Statement, change: Change, evidence: Evidence) -> tuple[str, ...]:
    """A function that computed its result, and now gives the one that a test expects."""
    is_last_expression = change.path.endswith((".rs", ".rb")) and statement.next is None
    if not (statement.code.startswith("return ") or is_last_expression):
        return ()
    result = statement.text.removeprefix("return ")
    values = [value for value in words.literals(result) if value not in _EDGE_VALUES]
    if not values or not words.is_constant(result):
        return ()
    function = statement.parent
    if function and (_BRANCH_HEAD.match(function.code) or not _FUNCTION.search(function.code)):
        return ()
    if function and any(sibling.children for sibling in function.children if sibling.line < statement.line):
        return ()  # the default, after the branches that do the work
    signature = _FUNCTION.search(function.code) if function else None
    is_copied = signature is not None and evidence.are_tested_together([signature[1], *values])
    if not (is_copied or all(map(evidence.was_expected, values))):
        return ()
    return tuple(values) if _displaces_work(statement, change) else ()


def _displaces_work(statement: Statement, change: Change) -> bool:
    function = statement.parent
    if function and (statement.next or (len(function.children) == 1 and function in change.added)):
        return function not in change.added or statement.next is not None
    if function and "(" in function.code and not change.removed:
        return change.new.statements[-1] is statement  # a fragment that ends here, before the old body
    for old in change.removed:
        if function and (old.parent is None or old.parent.key != function.key):
            continue
        was_result = old.code.startswith("return ") or old.next is None
        if was_result and not words.is_constant(old.text.removeprefix("return ")):
            return not idiom("assertion").search(old.code)
    return False
