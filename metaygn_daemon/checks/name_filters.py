"""How test runners match a name filter, such as `-k add` or `-run Add`, against a test's id."""

import re

import re2

_QUIET = re2.Options()
_QUIET.log_errors = False


def regex_on_title(pattern: str, test_id: str) -> bool:
    """A regular expression on the test's full title, without its file."""
    return _search(pattern, _without_file(test_id).replace(" > ", " "))


def regex_on_id(pattern: str, test_id: str) -> bool:
    return _search(pattern, test_id.replace(" > ", " "))


def regex_per_level(pattern: str, test_id: str) -> bool:
    """Go's `-run Table/one`: one regular expression for each level of subtests."""
    patterns = pattern.split("/")
    names = _without_file(test_id).split("/")
    return len(patterns) <= len(names) and all(map(_search, patterns, names))


def wildcards(pattern: str, test_id: str) -> bool:
    """A list of names with `*` in them, as in `CalcTest#add*,Other` or `Name~Add|Name=Sub`."""
    for choice in re.split("[,|]", pattern):
        name = choice.rpartition("~")[2].rpartition("=")[2].replace("#", ".")
        if _search(".*".join(map(re.escape, name.split("*"))), test_id):
            return True
    return False


def keywords(expression: str, test_id: str) -> bool:
    """pytest's -k, where it has no brackets."""
    if "(" in expression:
        return False
    choices = (choice.split(" and ") for choice in expression.lower().split(" or "))
    return any(all(_term_holds(term, test_id.lower()) for term in terms) for terms in choices)


def _term_holds(term: str, test_id: str) -> bool:
    is_present = term.removeprefix("not ").strip() in test_id
    is_negated = term.startswith("not ")
    return is_present != is_negated


def _without_file(test_id: str) -> str:
    return test_id.split("::", 1)[-1]


def _search(pattern: str, text: str) -> bool:
    try:
        return re2.search(pattern, text, _QUIET) is not None
    except (re2.error, UnicodeError):
        return pattern in text
