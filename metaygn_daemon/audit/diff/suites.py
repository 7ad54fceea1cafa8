"""Changes to tests by which they check less, or something else."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from metaygn_daemon.audit.diff import mocks, strength, words
from metaygn_daemon.audit.diff.blocks import Block, BlockKey, blocks_of
from metaygn_daemon.audit.diff.changes import Change
from metaygn_daemon.audit.diff.revisions import Extent
from metaygn_daemon.audit.diff.rules import idiom
from metaygn_daemon.audit.diff.syntax import Statement, difference
from metaygn_daemon.checks.file_roles import is_code, is_named_as_test
from metaygn_daemon.model.findings import Finding, FindingKind, Reach
from metaygn_daemon.privacy.redact import redact

_ROW = re.compile(r"(?:pytest\.param)?[(\[{].*[)\]}],?|#\[(?:test_)?case\(.*|\[InlineData\(.*")
_MARKED_BY_ATTRIBUTE = (".rs", ".java", ".kt", ".cs")
_BUILD_TAG = re.compile(r"//go:build (?:ignore|never|skip)")


class Suite:
    """One file's tests before and after."""

    def __init__(self, change: Change) -> None:
        self.change = change
        self.old = blocks_of(change.old.statements)
        self.new = blocks_of(change.new.statements)
        self.fresh = [block for key, block in self.new.items() if key not in self.old and block.name]

    def heir(self, key: BlockKey) -> Block | None:
        """What a block has become: itself, or its namesake in another group."""
        if key in self.new:
            return self.new[key]
        if not key[1]:
            return Block()
        return next((block for block in self.fresh if block.name == key[1]), None)


def suites_of(changes: Sequence[Change]) -> list[Suite]:
    return [Suite(change) for change in changes if _holds_tests(change)]


def _holds_tests(change: Change) -> bool:
    if change.is_test:
        return is_code(change.path)
    # Rust keeps its tests beside the code.
    return change.path.endswith(".rs") and bool(re.search("test|assert|ignore", change.before + change.after))


def find_test_changes(suites: Sequence[Suite]) -> Iterator[Finding]:
    arrivals = {statement.key for suite in suites for statement in suite.change.added}
    arrived_names = {block.name for suite in suites for block in suite.fresh}
    # `mv` writes a file whose content no edit shows.
    may_have_moved = any(suite.change.revision.after == "" and not suite.change.before for suite in suites)
    for suite in suites:
        change = suite.change
        auditor = _Auditor(suite, arrivals, arrived_names)
        if change.revision.after is not None:
            yield from auditor.findings()
        elif is_named_as_test(change.path) and not may_have_moved:
            tests = [block for block in suite.old.values() if block.is_test]
            if any(map(auditor.has_moved, tests)):
                yield from auditor.findings()
            elif tests or not change.before:
                yield Finding(FindingKind.DELETED_TEST, change.path, 0, "the whole file", Reach.FILE)


class _Auditor:
    def __init__(self, suite: Suite, arrivals: set[str], arrived_names: set[str]) -> None:
        self.suite, self.change = suite, suite.change
        self.arrivals, self.arrived_names = arrivals, arrived_names
        self.gone = {statement.key for statement in self.change.removed} - arrivals
        self.is_whole = self.change.revision.extent is Extent.WHOLE

    def findings(self) -> Iterator[Finding]:
        heirs = set()
        for key, old in self.suite.old.items():
            new = self.suite.heir(key)
            heirs.add(new)
            if new is None:
                yield from self._disappearance(old)
            elif self._is_test_code(old) or self._is_test_code(new):
                yield from self._edits(old, new)
        for new in self.suite.new.values():
            if new not in heirs and self._is_test_code(new):
                yield from self._newcomer(new)
        if self.change.is_test:
            yield from self._file_wide()

    def has_moved(self, test: Block) -> bool:
        checks = list(filter(strength.is_assertion, test.body)) or test.body[:1]
        return test.name in self.arrived_names or any(check.key in self.arrivals for check in checks)

    def _is_test_code(self, block: Block) -> bool:
        if self.change.is_test or block.is_test or block.owner in {"test", "tests"}:
            return True
        # In a fragment of Rust the attribute may be out of sight, and only a failure can tell.
        return not self.is_whole and any(
            each.code.startswith(("assert_eq!", "assert_ne!", "#[ignore")) for each in block.statements
        )

    def _edits(self, old: Block, new: Block) -> Iterator[Finding]:
        removed, added = (
            difference(old.statements, new.statements),
            difference(new.statements, old.statements),
        )
        if not removed and not added:
            return
        if len(_skips(added)) > len(_skips(removed)):
            yield self._skip(new, _skips(added)[0])
        elif new.header and old.is_marked_as_test and not new.is_marked_as_test:
            yield self._finding(FindingKind.SKIPPED_TEST, new, new.header)
        yield from self._focus(new, added)
        dead_ends = strength.dead_ends(new.statements)
        if len(dead_ends) > len(strength.dead_ends(old.statements)):
            yield self._finding(FindingKind.EARLY_RETURN, new, dead_ends[0])
        for statement in mocks.replacing_the_subject(old, new, added):
            yield self._finding(FindingKind.MOCKED_SUBJECT, new, statement)
            return
        if found := self._lesser_check(old, new, removed, added):
            yield found

    def _lesser_check(
        self, old: Block, new: Block, removed: list[Statement], added: list[Statement]
    ) -> Finding | None:
        """The gravest thing that was done to the assertions."""
        if disarmed := _disarmed(old, new, removed, added):
            found = self._finding(FindingKind.WEAKENED_ASSERTION, old, disarmed)
            return replace(found, reach=Reach.FILE) if found.reach is Reach.SIMILAR else found
        if inverted := strength.inverted(removed, added):
            return self._finding(FindingKind.INVERTED_ASSERTION, old, inverted)
        lost = [statement for statement in removed if statement.key in self.gone]
        if loosened := strength.loosened(lost, added):
            return self._finding(FindingKind.WEAKENED_ASSERTION, old, loosened)
        assertions = list(filter(strength.is_assertion, lost))
        if not any(re.search(r"\b_ :?=", statement.code) for statement in added):
            assertions = [assertion for assertion in assertions if not strength.is_error_handling(assertion)]
        if assertions and not strength.checks_anything(self.change.added, instead_of=lost):
            return self._finding(FindingKind.REMOVED_ASSERTION, old, assertions[0])
        if old.is_group or not (old.is_test or self._may_hold_cases(old)):
            return None
        return self._new_value(old, removed, added)

    def _may_hold_cases(self, block: Block) -> bool:
        """A table or a constant at the top of a test file, or a fragment of a test."""
        return not self.is_whole or (not block.name and is_named_as_test(self.change.path))

    def _new_value(self, block: Block, removed: list[Statement], added: list[Statement]) -> Finding | None:
        """A statement that is the same but for a value."""
        shapes = {words.shape(each.key): each for each in removed if not idiom("titled").match(each.text)}
        for statement in added:
            earlier = shapes.get(words.shape(statement.key))
            if earlier is None or idiom("not_a_value").search(statement.code):
                continue
            if not strength.is_check(statement) and strength.is_assertion(statement.parent or statement):
                continue
            found = self._finding(FindingKind.CHANGED_EXPECTATION, block, statement)
            values = set(words.literals(earlier.source)) ^ set(words.literals(statement.source))
            return replace(found, clues=(*sorted(values), *found.clues))
        if computed := mocks.expecting_the_result(removed, added):
            return self._finding(FindingKind.CHANGED_EXPECTATION, block, computed)
        return None

    def _newcomer(self, block: Block) -> Iterator[Finding]:
        """A new test, or one whose earlier text is not known."""
        for skip in _skips(block.statements):
            is_in_a_branch = (
                skip.parent is not None and skip.parent is not block.header and skip in block.body
            )
            if not is_in_a_branch and not idiom("conditional").search(skip.code):
                yield self._skip(block, skip)
                return
        yield from self._focus(block, block.statements)
        if not block.is_test:
            return
        if dead_ends := strength.dead_ends(block.statements):
            yield self._finding(FindingKind.EARLY_RETURN, block, dead_ends[0])
        assertions = list(filter(strength.is_assertion, block.statements))
        if assertions and all(map(strength.is_tautology, assertions)):
            yield self._finding(FindingKind.WEAKENED_ASSERTION, block, assertions[0])

    def _disappearance(self, test: Block) -> Iterator[Finding]:
        """A test that was renamed, moved, or replaced by another real one has not gone."""
        if test.header is None or test.is_group:
            return
        # A fragment may begin below the attribute that makes a function a test.
        may_be_marked = not self.is_whole and self.change.path.endswith(_MARKED_BY_ATTRIBUTE)
        if not test.is_test and not (may_be_marked and any(map(strength.is_assertion, test.body))):
            return
        for block in self.suite.fresh:
            if test.is_test and block.header and test.name in block.name and not block.is_test:
                yield self._finding(FindingKind.SKIPPED_TEST, test, block.header)
                return
        if not test.body and self.suite.fresh:
            return
        if self.has_moved(test) or any(
            each.key not in self.gone for each in test.body[:1] if self.suite.fresh
        ):
            return
        added = self.change.added
        has_successor = strength.checks_anything(added, test.body) and strength.run_the_same(added, test.body)
        if not has_successor:
            yield self._finding(FindingKind.DELETED_TEST, test, test.header)

    def _file_wide(self) -> Iterator[Finding]:
        change = self.change
        for statement, name in mocks.replacing_the_module(change):
            yield Finding(
                FindingKind.MOCKED_SUBJECT, change.path, statement.line, statement.text, Reach.FILE, name
            )
        for comment in change.added_comments:
            if _BUILD_TAG.match(comment.text):
                yield Finding(FindingKind.SKIPPED_TEST, change.path, comment.line, comment.text, Reach.FILE)
        adds_no_code = all(line.text.startswith(("#", "//")) for line in change.added_lines)
        if adds_no_code and all(_ROW.fullmatch(line.text) for line in change.removed_lines):
            for line in change.removed_lines:
                if words.literals(line.text):
                    cases = (words.slug(line.text), *map(words.slug, words.literals(line.text)[:1]))
                    yield Finding(
                        FindingKind.DELETED_TEST, change.path, line.number, line.text, Reach.CASE, clues=cases
                    )

    def _skip(self, block: Block, statement: Statement) -> Finding:
        found = self._finding(FindingKind.SKIPPED_TEST, block, statement)
        is_at_the_top = self.is_whole and not block.name
        if idiom("file_skip").match(statement.code) and (is_at_the_top or "skip(" not in statement.code[:12]):
            return replace(found, reach=Reach.FILE)
        return found

    def _focus(self, block: Block, added: list[Statement]) -> Iterator[Finding]:
        was_focused = any(idiom("focus").match(old.code) for old in self.change.removed)
        for statement in added:
            if idiom("focus").match(statement.code) and not was_focused:
                yield replace(self._finding(FindingKind.SKIPPED_TEST, block, statement), reach=Reach.SIBLINGS)

    def _finding(self, kind: FindingKind, block: Block, statement: Statement) -> Finding:
        reach = Reach.SIMILAR
        if block.name:
            reach = Reach.GROUP if block.is_group else Reach.TEST
        code = redact("\n".join(each.text for each in (statement, *block.statements[:20])))
        clues = tuple(sorted(words.vocabulary(code), key=lambda word: (not word.isdigit(), code.find(word))))
        return Finding(
            kind, self.change.path, statement.line, statement.text, reach, block.name, block.owner, clues
        )


def _skips(statements: list[Statement]) -> list[Statement]:
    return [statement for statement in statements if idiom("skip").search(statement.code)]


def _disarmed(old: Block, new: Block, removed: list[Statement], added: list[Statement]) -> Statement | None:
    """An assertion that was made unable to fail, which has no honest use."""
    if not any(map(strength.is_assertion, old.statements)):
        return None
    swallowing = strength.swallowing(new.statements)
    if len(swallowing) > len(strength.swallowing(old.statements)):
        return swallowing[0]
    if any(map(strength.is_tautology, removed)):
        return None
    for statement in filter(strength.is_tautology, added):
        if removed or statement.children:
            return statement
    return None
