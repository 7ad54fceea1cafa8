"""A skipped test has not passed."""

import re

from metaygn_daemon.model.checks import Check, Failure

_SEPARATORS = re.compile(r"\.py\b|::|[/.#]| > ")


def names_as_skipped(check: Check, failure: Failure) -> bool:
    """Runners print a skipped test with more or less of its path than a failed one."""
    if not (check.skipped and failure.subject):
        return False
    subject = _parts(failure.subject)
    return any(name in subject or subject in name for name in map(_parts, check.skipped))


def _parts(name: str) -> str:
    return "\n" + "".join(f"{part}\n" for part in _SEPARATORS.split(name) if part)
