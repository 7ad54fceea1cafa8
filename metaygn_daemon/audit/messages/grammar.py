"""Finds what surrounds a predicate in its clause: its subject, its polarity and its mood."""

from collections.abc import Collection, Iterator
from enum import Enum, auto
from functools import cached_property

from metaygn_daemon.audit.messages import vocabulary as v
from metaygn_daemon.audit.messages.words import Word, is_test_file
from metaygn_daemon.model.checks import CheckKind

PAUSES = v.AND | {"(", ")"}
_BREAKS = PAUSES | v.SEPARATORS
_ENDS = frozenset({"", ".", "!", "…"})
_BEFORE_PREDICATE = v.LINKS | v.COUNTS | v.SEPARATORS | {v.YES}
_OPENS_A_CONDITION = v.ELSEWHERE | {
    "expected",
    "when",
    "whenever",
    "quand",
    "lorsque",
    "run",
    "re-run",
    "rerun",
    "try",
}
_AFTER_INTRANSITIVE = _ENDS | v.CIRCUMSTANCES | v.EXCEPT
_RESULTS = v.PASS | v.COUNTS | {v.NO, "0"}


class Mood(Enum):
    STATED = auto()
    PREDICTED = auto()  # "should pass now"
    HEDGED = auto()  # "probably passes"
    UNREAL = auto()  # a condition, a plan, an instruction, hearsay, or another time


class Phrase:
    """A run of words."""

    def __init__(self, words: list[Word]) -> None:
        self.words = words
        self.texts = [word.text for word in words]

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, span: slice) -> "Phrase":
        return Phrase(self.words[span])

    def at(self, index: int) -> str:
        """The empty string beyond either end."""
        return self.texts[index] if 0 <= index < len(self.texts) else ""

    @property
    def last(self) -> str:
        return self.at(len(self) - 1)

    def has(self, words: Collection[str]) -> bool:
        return any(map(words.__contains__, self.texts))

    def only(self, words: Collection[str]) -> bool:
        return all(text in words for text in self.texts)

    def find(self, words: Collection[str]) -> int:
        """The index of the first of these words, or else the length."""
        return next((at for at, text in enumerate(self.texts) if text in words), len(self))

    def until(self, words: Collection[str]) -> "Phrase":
        return self[: self.find(words)]

    def since(self, words: Collection[str]) -> "Phrase":
        return self[len(self) - Phrase(self.words[::-1]).find(words) :]

    def without_leading(self, words: Collection[str]) -> "Phrase":
        return self[next((at for at, text in enumerate(self.texts) if text not in words), len(self)) :]

    def split(self, words: Collection[str]) -> list["Phrase"]:
        cuts = [at for at, text in enumerate(self.texts) if text in words]
        return [self[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, len(self)], strict=True)]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(word.name for word in self.words if word.name)

    @property
    def number(self) -> int | None:
        return next((word.number for word in self.words if word.number), None)


def clauses(sentence: Phrase) -> Iterator[tuple[int, Phrase]]:
    """Each with the index at which it starts."""
    start = 0
    for at in range(len(sentence)):
        if _ends_clause(sentence, at):
            yield start, sentence[start:at]
            start = at + 1
    yield start, sentence[start:]


def _ends_clause(sentence: Phrase, at: int) -> bool:
    text, following = sentence.at(at), sentence.at(at + 1)
    if text in v.AND:
        return following in ("so", "now", "maintenant")
    if text in ("—", "–"):  # but "Tests — 42 passed" is one clause
        return following not in _RESULTS and sentence.at(at - 1) != v.PATH
    if following in v.COUNTS and sentence.at(at + 2) in _ENDS:  # "all pass but one"
        return False
    if following == "not" and sentence.at(at + 2) in ("on", "in", "with"):
        return False
    return text in v.BUT


class Predicate:
    """One word of a clause, taken as its verb: [before: ... subject links] word [after: object ...]."""

    def __init__(
        self, clause: Phrase, at: int, sentence: str, other_clauses: Phrase, previous: Phrase
    ) -> None:
        self.word = clause.at(at)
        self.before = clause[:at]
        self.after = clause[at + 1 :]
        self.sentence = sentence
        self.other_clauses = other_clauses  # those of its sentence that come before
        self._previous = previous  # the sentence before

    @cached_property
    def links(self) -> Phrase:
        """Between the subject and the predicate: "are (so far) all still"."""
        start = len(self.before)
        while start:
            text = self.before.at(start - 1)
            if text == ")" and "(" in self.before.texts[:start]:
                start -= len(self.before[:start].since({"("})) + 1
            elif text in _BEFORE_PREDICATE:
                start -= 1
            else:
                break
        return self.before[start:]

    @cached_property
    def subjects(self) -> list[Phrase]:
        """What is listed before the links, the nearest first. Only that one is sure to be a subject."""
        words = self.before[: len(self.before) - len(self.links)]
        return words.since(v.SEPARATORS | {"(", v.YES, v.NO}).split(v.AND)[::-1]

    @property
    def subject(self) -> Phrase:
        return self.subjects[0]

    @cached_property
    def object(self) -> Phrase:
        return self.after.until(_BREAKS | {".", "!"})

    @cached_property
    def nearby(self) -> Phrase:
        """Back to the last pause. In "make the build and tests pass", "and" is none."""
        start = len(self.before) - len(self.links)
        while start:
            text = self.before.at(start - 1)
            joins_checks = self.before.at(start - 2) in v.CHECKS and self.before.at(start) in v.CHECKS
            if text in PAUSES and not joins_checks:
                break
            start -= 1
        return self.before[start:]

    @property
    def negated(self) -> bool:
        """A negation reaches no further than a colon: "no surprises: the tests pass"."""
        opening = self.nearby[: len(self.nearby) - len(self.links)].since(v.SEPARATORS)
        return opening.has(v.NEGATIONS) or self.links.since({")"}).has(v.NEGATIONS)

    @property
    def is_about_everything(self) -> bool:
        return self.nearby.at(0) in v.EVERYTHING and len(self.subject) <= 1

    @property
    def is_last(self) -> bool:
        return self.after.at(0) in _ENDS

    @property
    def is_intransitive(self) -> bool:
        rest = self.after.without_leading(v.WELL | v.ADVERBS)
        if rest.at(0) == "in":
            return rest.at(1) not in ("a", "an", v.THING)
        if rest.at(0) == ":":
            return rest.at(1) not in ("0", "no", v.NUMBER)  # "passed: 3" is a line of a tally
        if self.word == v.YES and rest.at(0) in v.CHECKS:  # "Build ✅ Tests ✅"
            return True
        return rest.at(0) in _AFTER_INTRANSITIVE

    @property
    def is_supposed(self) -> bool:
        return self.before.has(v.SUPPOSES) or self.before.at(0) in _OPENS_A_CONDITION

    @property
    def stance(self) -> Phrase:
        """The words that say how sure the author is: those before, and a closing ", I think"."""
        afterthought = self.after.since({",", "("})
        if len(afterthought) < min(len(self.after), 5):
            return Phrase(self.before.words + afterthought.words)
        return self.before

    @cached_property
    def mood(self) -> Mood:
        if self.is_supposed or self.nearby.has(v.SUBORDINATES | v.ELSEWHERE | v.SOME):
            return Mood.UNREAL
        if self.after.until({"(", ":"}).has(v.PROVISOS | v.ELSEWHERE):
            return Mood.UNREAL
        if self.subject[1:].has({"after"}):  # "it deploys after the build succeeds"
            return Mood.UNREAL
        if self.stance.has(v.HEDGES):
            return Mood.HEDGED
        if self.links.has(v.PREDICTS):
            is_promised = self.links.has({"will"}) and self.word in v.FIXED | v.DONE
            is_plan = is_promised or self.subject.last in v.AUTHOR
            return Mood.UNREAL if is_plan else Mood.PREDICTED
        return Mood.UNREAL if self.before.has(v.PREDICTS) else Mood.STATED

    @cached_property
    def antecedent(self) -> Phrase:
        """The check that was last spoken of, which "they" or "the failure" would mean."""
        words = self._previous.words + self.other_clauses.words + self.before.words
        for at in reversed(range(len(words))):
            if words[at].text in v.CHECKS:
                return Phrase(words[: at + 1]).since(_BREAKS | _ENDS | v.RAN)
        return Phrase([])


class Mention:
    """A check, as a noun phrase names it: "all 5 new tests in cart.py"."""

    _DETERMINERS = v.ARTICLES | v.EVERY | v.COUNTS | v.NEGATIONS | {"of"}
    _NO_MODIFIERS = _DETERMINERS | v.LINKS | v.RAN | v.VERIFIED | v.ADDED | {"that", "so", "que"}

    def __init__(self, phrase: Phrase, at: int) -> None:
        self.noun = phrase.at(at)
        self.check: CheckKind = v.CHECKS.get(self.noun, CheckKind.TEST)
        start = at
        while start and phrase.at(start - 1) not in self._NO_MODIFIERS:
            start -= 1
        while phrase.at(start - 1) in self._DETERMINERS:
            start -= 1
        self.modifiers = phrase[start:at]
        self.tail = phrase[at + 1 :]
        self.names = phrase[start:].names

    @property
    def qualifiers(self) -> tuple[str, ...]:
        words = [text for text in self.modifiers.texts if text not in v.UNRESTRICTIVE | v.NEGATIONS]
        words += [text for text in self.tail.texts if text in v.KINDS_OF_TEST]
        return tuple(word for word in words if word.replace("-", "").isalnum() and word not in v.LAUNCHERS)

    @property
    def is_unrestricted(self) -> bool:
        plain = v.UNRESTRICTIVE | v.WHOLE_PROJECT
        return self.modifiers.only(plain) and self.tail.only(plain)

    @property
    def is_head(self) -> bool:
        """Whether the phrase is about the check, as "the test helper" is not."""
        rest = self.tail.without_leading(v.UNRESTRICTIVE - {"of", "de"} | v.KINDS_OF_TEST | v.WHOLE_PROJECT)
        if rest.only({v.THING, v.PATH, v.TEST_NAME}):
            return True
        return rest.at(0) in v.RESTRICTS and len(rest) <= 6


def mention_in(phrase: Phrase) -> Mention | None:
    """The check that a noun phrase is about, if any."""
    for at, word in enumerate(phrase.words):
        if word.text in v.CHECKS or is_test_file(word):
            mention = Mention(phrase, at)
            if mention.is_head:
                return mention
    return None
