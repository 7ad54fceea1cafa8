"""Telling a credential that would work from an example of one."""

import re
from functools import cache

from metaygn_daemon.privacy import issued
from metaygn_daemon.privacy.private_keys import PRIVATE_KEY
from metaygn_daemon.privacy.rule import Rule, RuleSet, as_bytes, fake
from metaygn_daemon.privacy.values import looks_random

_MADE_UP = re.compile(
    r"example|sample|dummy|placeholder|redacted|changeme|password|(?<!age-)secret|your|fake|test"
    r"|123456|abcdef|(.)\1{5}",
    re.IGNORECASE,
)
_LOCAL_HOST = re.compile(
    r"@(?:[\w-]+|127\.[\d.]+|0\.0\.0\.0|[\w.-]*(?:example(?:\.\w+)?|\.(?:test|invalid|local|localhost)))(?![\w.-])"
)
_SHORTEST_KEY = 120  # armour and one line, as an Ed25519 key has

AWS_SECRET = Rule(
    "AWS secret key",
    r"""(?i)secret_?access_?key["']?[ \t]*[:=][ \t]*["']?([A-Za-z0-9+/]{40})(?:[^\w+/]|$)""",
    hides=("aws_secret_access_key = " + fake(40),),
    spares=("aws_secret_access_key = settings.aws_secret",),
)
REMOTE_PASSWORD = Rule(
    "password in a URL",
    r"""://[^\s:/"'`<>]*:([^\s/"'`<>${}]{12,})@[\w-]""",
    hides=(f"postgres://app:{fake(16)}@db.internal.net/app",),
    spares=(f"postgres://app:{fake(16)}@localhost/app", "postgres://app:" + "postgrespostgres@db.host.net"),
    narrow=lambda match: (
        match.span(1)
        if looks_random(match[1].decode())
        and not _LOCAL_HOST.match(match.string[match.end(1) : match.end(1) + 256].decode())
        else None
    ),
)
RULES = (*issued.LIVE, PRIVATE_KEY, AWS_SECRET, REMOTE_PASSWORD)


def live_credential(text: str) -> str | None:
    """The kind of a credential that looks live, such as "GitHub token". Placeholders give None."""
    for rule, (start, end) in _rules().find(as_bytes(text)):
        secret = text[start:end]
        if rule is PRIVATE_KEY:  # long enough to spell anything by chance
            live = len(secret) >= _SHORTEST_KEY and len(set(secret)) >= 36
        else:
            live = len(set(secret)) >= 10 and not _MADE_UP.search(secret)
        if live:
            return rule.kind
    return None


@cache
def _rules() -> RuleSet:
    return RuleSet(RULES)
