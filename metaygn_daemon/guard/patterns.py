"""The pattern language of rules, built in or not. Matching takes time linear in the command's length.

    terraform|tofu apply -destroy !--target

The first term names the program. Terms that start with a dash are options, present anywhere. Other terms are
the leading operands, in order, and `...` skips any number. A term after `!` must be absent. In any term, `|`
separates alternatives and `*` stands for any text.
"""

import fnmatch
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache

from metaygn_daemon.shell import Command
from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.paths import name_of

_SCRIPT_RUNNERS = re.compile(r"python[\d.]*|(?:ba|z)?sh|php|ruby|node|npm|pnpm|yarn|bun|symfony|sail")


def wildcard(alternatives: Iterable[str]) -> re.Pattern[str]:
    """Only `*` is special. fnmatch's translation never backtracks into an earlier star."""
    literal = (re.sub(r"[\[?]", r"[\g<0>]", pattern) for pattern in alternatives)
    return re.compile("|".join(map(fnmatch.translate, literal)) or "(?!)")


def spellings(command: Command) -> list[tuple[str, Sequence[str]]]:
    """The program and its arguments; for `python manage.py` or `pnpm prisma`, also the tool that is meant."""
    return _spellings(command.program, command.argv[1:])


@lru_cache(maxsize=8)  # each index and detector asks
def _spellings(program: str, arguments: tuple[str, ...]) -> list[tuple[str, Sequence[str]]]:
    if not _SCRIPT_RUNNERS.fullmatch(program):
        return [(program, arguments)]
    words = Options(arguments, "--filter -F -C --cwd -W -X -d", in_order=True).operands
    if words[:1] == ["workspace"]:
        words = words[2:]
    elif words[:1] == ["run"]:
        words = words[1:]
    return [(program, arguments), (name_of(words[0]), words[1:])] if words else [(program, arguments)]


class _Term:
    def __init__(self, text: str) -> None:
        self._choices = text.split("|")
        self._letters = {choice[1] for choice in self._choices if re.fullmatch(r"-\w", choice)}

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return wildcard(self._choices)

    def is_among(self, words: Sequence[str]) -> bool:
        """`-f` is also found in `-rf`, and `--force` in `--force=true`."""
        return any(self.pattern.match(word) or self._is_option(word) for word in words)

    def _is_option(self, word: str) -> bool:
        if not word.startswith("-") or word.endswith("=false"):
            return False
        clustered = len(word) <= 6 and word[1:].isalpha() and not self._letters.isdisjoint(word)
        return clustered or bool(self.pattern.match(word.partition("=")[0]))


class CommandPattern:
    def __init__(self, text: str) -> None:
        program, *terms = text.split()
        self.programs = [name_of(name) for name in program.split("|")]
        self._absent = [_Term(term[1:]) for term in terms if term[0] == "!"]
        self._options = [_Term(term) for term in terms if term[0] == "-"]
        self._operands = [None if term == "..." else _Term(term) for term in terms if term[0] not in "!-"]

    def matches(self, arguments: Sequence[str], assignments: Sequence[str]) -> bool:
        return (
            self._has_operands(arguments)
            and all(term.is_among(arguments) for term in self._options)
            and not any(term.is_among([*arguments, *assignments]) for term in self._absent)
        )

    def _has_operands(self, arguments: Sequence[str]) -> bool:
        """Which options take a value is not known, so a word after an option may or may not be an operand."""
        terms = self._operands
        reached = {0}  # how many terms can have been matched so far
        may_be_value = False
        for word in arguments:
            if len(terms) in reached or not reached:
                break
            if not word.startswith("-"):
                reached = self._after_word(reached, word, may_be_value=may_be_value)
            may_be_value = word.startswith("-") and "=" not in word
        return len(terms) in reached

    def _after_word(self, reached: set[int], word: str, *, may_be_value: bool) -> set[int]:
        """Return how many terms can have been matched once this word is read. None stands for `...`."""
        terms = self._operands
        after = set()
        for count in reached | {count + 1 for count in reached if terms[count] is None}:
            term = terms[count] if count < len(terms) else None
            if term is None or may_be_value:
                after.add(count)
            if term and term.pattern.match(word):
                after.add(count + 1)
        return after


class CommandIndex:
    """Many rules' patterns, looked up by program."""

    def __init__(self, patterns: Iterable[tuple[str, str]]) -> None:
        self._by_name: dict[str, list[tuple[str, CommandPattern]]] = {}
        self._by_wildcard: list[tuple[re.Pattern[str], tuple[str, CommandPattern]]] = []
        for rule, text in patterns:
            pattern = CommandPattern(text)
            for name in pattern.programs:
                if "*" in name:
                    self._by_wildcard.append((wildcard([name]), (rule, pattern)))
                else:
                    self._by_name.setdefault(name, []).append((rule, pattern))
        self._patterns_for = lru_cache(maxsize=64)(self._look_up)

    def matching(self, command: Command) -> Iterator[str]:
        """The ids of the rules that match."""
        for program, arguments in spellings(command):
            for rule, pattern in self._patterns_for(program):
                if pattern.matches(arguments, command.assignments):
                    yield rule

    def _look_up(self, program: str) -> list[tuple[str, CommandPattern]]:
        wild = [entry for name, entry in self._by_wildcard if name.match(program)]
        return self._by_name.get(program, []) + wild
