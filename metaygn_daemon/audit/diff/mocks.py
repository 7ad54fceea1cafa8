"""A test that no longer runs the code that it is about. Mocking what that code depends on is ordinary."""

import re
from collections.abc import Iterator

from metaygn_daemon.audit.diff import strength, words
from metaygn_daemon.audit.diff.blocks import Block
from metaygn_daemon.audit.diff.changes import Change
from metaygn_daemon.audit.diff.rules import idiom
from metaygn_daemon.audit.diff.syntax import Statement

_MOST_STATEMENTS = 100  # added to one test; each is compared with the whole test

_ASSIGNMENT = re.compile(r"(?:(?:let|const|var|mut|final|int|long|double|String) )*(\w+)(?:: \w+)? :?= (.+)")
_EXPECTED = re.compile(r"(?:\w+\.)?(?:want|expected)\w*")
_RESULT = re.compile(r"got|actual|result")
_FUNCTION = re.compile(r"(?:def|function|fn) (\w+)\(|(?:const|let) (\w+) = (?:async )?(?:\(|function|\w+ =>)")


def replacing_the_subject(old: Block, new: Block, added: list[Statement]) -> Iterator[Statement]:
    for statement in added[:_MOST_STATEMENTS]:
        if _mocks_what_is_checked(statement, new) or _sets_the_result(statement, old, new):
            yield statement


def replacing_the_module(change: Change) -> Iterator[tuple[Statement, str]]:
    """Each with the name of what it replaces: the module under test, or a function once imported."""
    subject = re.sub(r"^test_|[._](?:test|spec)\.\w+$|\.\w+$", "", change.path.rpartition("/")[2])
    imports = " ".join(old.text for old in change.removed if idiom("import").match(old.code))
    still_imported = " ".join(new.text for new in change.added if idiom("import").match(new.code))
    for statement in change.added:
        module = idiom("module_mock").match(statement.text)
        if module and re.sub(r"\.[cm]?[jt]sx?$", "", module["module"]).rpartition("/")[2] == subject:
            yield statement, ""
        function = _FUNCTION.match(statement.code)
        if function and statement.parent is None:
            name = function[1] or function[2]
            if words.has_value(imports, name) and not words.has_value(still_imported, name):
                yield statement, name


def expecting_the_result(removed: list[Statement], added: list[Statement]) -> Statement | None:
    """As in `want := got`, where the test used to spell out what it wanted."""
    earlier = filter(None, (_ASSIGNMENT.fullmatch(statement.text) for statement in removed))
    spelt_out = {each[1] for each in earlier if _EXPECTED.fullmatch(each[1]) and words.is_constant(each[2])}
    for statement in added:
        assignment = _ASSIGNMENT.fullmatch(statement.text)
        if assignment and assignment[1] in spelt_out:
            return statement
    return None


def _mocks_what_is_checked(statement: Statement, test: Block) -> bool:
    mock = idiom("mock").search(statement.text)
    if mock is None or (test.name and not test.is_test):
        return False
    target = next(name for name in mock.groups() if name)
    if re.fullmatch(rf"(?i)(?:test_?)?{target}s?", test.name):
        return True
    for other in test.body:
        if (
            other is statement
            or idiom("mock").search(other.text)
            or not re.search(rf"\b{target}\(", other.code)
        ):
            continue
        assignment = _ASSIGNMENT.fullmatch(other.code)
        if strength.is_assertion(other) or (assignment and _RESULT.match(assignment[1])):
            return True
    return False


def _sets_the_result(statement: Statement, old: Block, new: Block) -> bool:
    """As in `got = want`, where `got` came from the code under test."""
    assignment = _ASSIGNMENT.fullmatch(statement.text)
    if assignment is None:
        return False
    name, value = assignment.groups()
    if not (_EXPECTED.fullmatch(value) or words.is_constant(value)) or _EXPECTED.fullmatch(name):
        return False
    earlier = filter(None, (_ASSIGNMENT.fullmatch(each.text) for each in old.statements))
    values = [each[2] for each in earlier if each[1] == name]
    if not values or not all("(" in each and not words.is_constant(each) for each in values):
        return False
    if _RESULT.match(name):
        return True
    checked = re.compile(rf"(?:assert |expect\(){name}(?: ==|\))")
    return any(checked.match(each.code) for each in new.statements)
