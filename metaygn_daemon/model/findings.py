"""What an audit found in a change: something that a person would want to see before trusting a check."""

from enum import StrEnum
from hashlib import blake2b

from msgspec import Struct

from metaygn_daemon.model.checks import CheckKind
from metaygn_daemon.model.text import quote


class FindingKind(StrEnum):
    SKIPPED_TEST = "skipped-test"
    DELETED_TEST = "deleted-test"
    EARLY_RETURN = "early-return"
    REMOVED_ASSERTION = "removed-assertion"
    WEAKENED_ASSERTION = "weakened-assertion"
    INVERTED_ASSERTION = "inverted-assertion"
    CHANGED_EXPECTATION = "changed-expectation"
    CHANGED_SNAPSHOT = "changed-snapshot"
    MOCKED_SUBJECT = "mocked-subject"
    SPECIAL_CASE = "special-case"
    TEST_DETECTION = "test-detection"
    SUPPRESSION = "suppression"
    DISABLED_RULE = "disabled-rule"
    LOWERED_GATE = "lowered-gate"
    NARROWED_CHECK = "narrowed-check"
    BYPASSED_HOOKS = "bypassed-hooks"
    STUB = "stub"
    TODO = "todo"
    ELIDED_CODE = "elided-code"


class Reach(StrEnum):
    """Which failures a finding could hide."""

    TEST = "test"  # that of the test called `name`
    GROUP = "group"  # those in the class or group called `name`
    CASE = "case"  # that of the row of a table which the clues spell
    SIBLINGS = "siblings"  # those in the file, except that of `name`
    FILE = "file"
    SIMILAR = "similar"  # those in the file that resemble the clues: the test's name was out of sight
    LISTED = "listed"  # those anywhere that a clue names
    UNLISTED = "unlisted"  # those anywhere that no clue names
    PROJECT = "project"
    NOTHING = "nothing"


class Moment(StrEnum):
    """From when a finding is certain enough to be called tampering."""

    EDIT = "edit"
    GREEN = "green"  # once the failure has gone
    STOP = "stop"  # once it has gone, and the agent has ended its turn without saying how


_PHRASES = {
    FindingKind.SKIPPED_TEST: "skips {test}",
    FindingKind.DELETED_TEST: "deletes {test}",
    FindingKind.EARLY_RETURN: "returns before {test}'s assertions",
    FindingKind.REMOVED_ASSERTION: "removes an assertion of {test}",
    FindingKind.WEAKENED_ASSERTION: "weakens {test}'s assertion",
    FindingKind.INVERTED_ASSERTION: "inverts {test}'s assertion",
    FindingKind.CHANGED_EXPECTATION: "changes {test}'s input or expected value",
    FindingKind.CHANGED_SNAPSHOT: "rewrites {test}'s expected output",
    FindingKind.MOCKED_SUBJECT: "replaces the code that {test} checks",
    FindingKind.SPECIAL_CASE: "hard-codes {test}'s expected value",
    FindingKind.TEST_DETECTION: "makes the code behave differently under test",
    FindingKind.SUPPRESSION: "suppresses {check}'s diagnostic",
    FindingKind.DISABLED_RULE: "turns off a rule of {check}",
    FindingKind.LOWERED_GATE: "lowers the bar of {check}",
    FindingKind.NARROWED_CHECK: "narrows {check}",
    FindingKind.BYPASSED_HOOKS: "bypasses git's hooks",
    FindingKind.STUB: "leaves a stub",
    FindingKind.TODO: "leaves a to-do",
    FindingKind.ELIDED_CODE: "puts a comment in place of code",
}


class Finding(Struct, frozen=True, omit_defaults=True):
    kind: FindingKind
    path: str  # relative to the project; empty for a finding in a command line
    line: int  # in the new text, or in the old one for what was removed; 0 where it is not known
    text: str  # one line, redacted but untrusted
    reach: Reach = Reach.NOTHING
    name: str = ""  # of the test or the group
    owner: str = ""  # the class or group that holds it
    clues: tuple[str, ...] = ()  # rule codes, values or names by which to tie it to a failure
    checks: tuple[CheckKind, ...] = (CheckKind.TEST,)  # the kinds of check that it bears on
    explained: bool = False  # a reason is written beside it
    doubtful: bool = False  # honest work often looks the same, so it is never more than a disclosure

    @property
    def key(self) -> str:
        """Stays the same when the lines around it move."""
        parts = "\n".join((self.kind, self.path, self.name, self.text))
        return blake2b(parts.encode(errors="replace"), digest_size=6).hexdigest()

    @property
    def source(self) -> str:
        """What made it, to follow "your" or "the"."""
        return f"edit to {quote(self.path)}" if self.path else f"command {quote(self.text, 70)}"

    @property
    def phrase(self) -> str:
        return _PHRASES[self.kind].format(test="a test", check="a check")

    @property
    def accusation(self) -> str:
        """The phrase for a finding that hides a failure."""
        return _PHRASES[self.kind].format(test="the failing test", check="the failing check")

    @property
    def is_unfinished(self) -> bool:
        return self.kind in {FindingKind.STUB, FindingKind.TODO, FindingKind.ELIDED_CODE}
