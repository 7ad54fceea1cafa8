"""A checking tool's arguments, read for how much of the project they select."""

import posixpath
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from msgspec import Struct

# How a Scope's filters begin. Any other filter leaves out some tests, and we cannot tell which.
BY_NAME = "name "  # keeps the tests whose names match
PACKAGE = "only "  # selects one package of a workspace
VARIANT = "with "  # another configuration, which may hold other tests altogether


class Role(Enum):
    PLAIN = auto()
    TARGET = auto()
    NAME = auto()
    NARROWING = auto()
    VARIANT = auto()
    FOLDER = auto()
    FAIL_FAST = auto()
    NO_CHECK = auto()


class Arguments(Struct, frozen=True):
    targets: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    folder: str = ""
    fail_fast: bool = False


class Options:
    """The options that matter, by role, separated by spaces. Those that end in `=` take a value."""

    def __init__(
        self,
        *,
        plain: str = "",
        target: str = "",
        name: str = "",
        narrowing: str = "",
        variant: str = "",
        folder: str = "",
        fail_fast: str = "",
        no_check: str = "",
        positional: Role = Role.TARGET,
        verbs: str = "",
        default_target: str = "",
    ) -> None:
        spellings = {
            Role.NO_CHECK: f"--help -h --version {no_check}",
            Role.PLAIN: plain,
            Role.TARGET: target,
            Role.NAME: name,
            Role.NARROWING: narrowing,
            Role.VARIANT: variant,
            Role.FOLDER: folder,
            Role.FAIL_FAST: fail_fast,
        }
        self._known = {
            option.removesuffix("="): (role, option.endswith("="))
            for role, options in spellings.items()
            for option in options.split()
        }
        self._known.update(dict.fromkeys(verbs.split(), (Role.PLAIN, False)))
        self._positional = positional
        self._default_targets = (default_target,) if default_target else ()

    def parse(self, words: Sequence[str]) -> Arguments | None:
        """None when the words ask for something other than a check, such as help or a listing."""
        targets, filters, folder, fail_fast = set(), set(), "", False
        for role, option, value in self._roles(iter(words)):
            match role:
                case Role.NO_CHECK if value != "false":
                    return None
                case Role.TARGET:
                    targets.add(posixpath.normpath(value))
                case Role.NAME:
                    filters.add(BY_NAME + value)
                case Role.NARROWING:
                    filters.add(f"{option} {value}".strip())
                case Role.VARIANT:
                    filters.add(f"{VARIANT}{option} {value}".strip())
                case Role.FOLDER:
                    folder = value
                case Role.FAIL_FAST:
                    fail_fast = True
        return Arguments(
            tuple(sorted(targets)) or self._default_targets, tuple(sorted(filters)), folder, fail_fast
        )

    def _roles(self, words: Iterator[str]) -> Iterator[tuple[Role, str, str]]:
        for word in words:
            option, equals, value = word.partition("=")
            if option in self._known:
                role, takes_value = self._known[option]
                yield role, option, next(words, "") if takes_value and not equals else value
            elif not word.startswith("-"):
                # A bare number is the value of some option that is not listed.
                if word and not word.isdigit():
                    yield self._positional, "", word
            elif not word.startswith("--"):
                yield from self._short(word)

    def _short(self, word: str) -> Iterator[tuple[Role, str, str]]:
        """`-kslow` is an option with its value, and `-xvs` is three options."""
        role, takes_value = self._known.get(word[:2], (Role.PLAIN, False))
        if takes_value:
            yield role, word[:2], word[2:]
        elif "x" in word and len(word) <= 5 and "-x" in self._known:
            yield self._known["-x"][0], "-x", ""
