"""What a name says about its value.

A name is read as words, and its last word for a secret decides. What follows that word either says which
secret is meant (DB_PASSWORD_READONLY), or that the value is only about one (PASSWORD_MIN_LENGTH).
"""

import re
from enum import IntEnum
from functools import lru_cache

from metaygn_daemon.privacy.values import (
    is_stand_in,
    is_token,
    looks_random,
    mixes_letters_and_digits,
    word_set,
    words_of,
)


class Secrecy(IntEnum):
    NONE = 0
    REMOTE = 1  # most values of such a name are harmless: `key`, `passwordHint`
    POSSIBLE = 2  # it may also be a lexer's token, or the key of a table
    CREDENTIAL = 3
    PASSWORD = 4


# For patterns. Any value may be a secret after the first, and only an odd one after the second.
PLAIN_WORDS = (
    r"pass(?:word|wd|phrase|code)s?|[_.-]pass|(?:db|user|admin|smtp|mail|ssh|store|key)pass|pwd?|psk"
    r"|secrets?|mnemonic|seed[_-]?phrase|key[_-]?base"
    r"|(?:api|access|secret|private|signing|encryption|master|license|account|app)[_.-]?keys?"
    r"|(?:api|auth|access|refresh|session|bearer|bot|private|hook|github|gh|npm)[_.-]?tokens?"
)
VAGUE_WORDS = r"keys?|tokens?|auth|cred(?:ential)?s?|sig(?:nature)?|salt|pepper|pass|pat|seed|jwt|bearer"

_WHOSE = r"(?:db|database|user|admin|root|smtp|mail|email|ssh|ftp|bind|ldap|redis|mysql|pg|store|key|proxy)"
_MEANINGS = {
    Secrecy.PASSWORD: (
        rf"[a-z]*pass(?:word|wd|phrase|code)s?|{_WHOSE}_?(?:pass|pwd?)|(?<=_)pwd?|psk|mnemonic|seed_phrase"
    ),
    Secrecy.CREDENTIAL: (
        r"[a-z]*(?:api|access|secret|private|signing|encryption|master|license|account|app)_?keys?(?:_base)?"
        r"|[a-z]*(?:api|auth|access|secret|refresh|session|bearer|bot|private|hook|github|gh|npm)_?token"
        r"|[a-z]*secret|authorization|cookie"
    ),
    Secrecy.POSSIBLE: (
        r"[a-z]*tokens?|secrets|credentials?|creds?|auth|pwd?|pass|pat|sig|salt|pepper|jwt|bearer|key_data"
        r"|(?:amz|goog)_signature"
    ),
    Secrecy.REMOTE: r"[a-z]*keys?|seed",
}
_PATTERNS = {secrecy: re.compile(rf"(?<![a-z])(?:{words})(?![a-z])") for secrecy, words in _MEANINGS.items()}
_DENIAL = re.compile(
    r"public|publishable|(?:^|_)(?:has|is|use|no|show|hide|max|min|num|old_?pwd)(?:_|$)"
    r"|(?:existing|pull|tls)_secret|(?:page|next|continuation|sync|csrf|xsrf)_token"
    r"|(?:cache|primary|foreign|sort|partition|row|object|idempotency|pub|host|site|dedupe?)_?key"
)
_WHICH = word_set(
    "current dev development live new old plain previous prod production raw staging test value"
)
_ABOUT = word_set(
    "algorithm arn at attempts backend bits class command count days digest dir domain duration enabled "
    "encoder endpoint env error expiration expires expiry field file fingerprint format hasher header hint "
    "host hours id ids input issuer label len length lifetime limit location manager message method minutes "
    "mode ms msg name names param path pattern placeholder policy port prefix prompt provider ref regex "
    "region required rounds rule rules scope scopes seconds sha size source store strength subject template "
    "text timeout title ttl type uri url usage user username validator validators var variable version"
)
_SETTINGS = _ABOUT | word_set(
    "account addr address agent app arch audience base branch bucket build channel checksum cluster commit "
    "database db deployment driver email environment flow folder from group hash head home hostname hosts "
    "image index lang level locale model module namespace org origin origins owner platform profile project "
    "queue realm ref release repo repository rev revision role root run schema sender server service session "
    "stage strategy sum table tag target tenant timezone tmpdir to topic tz uuid workspace zone"
)
_ENVIRONMENT_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]*")
_CONSTANT = re.compile(r"[A-Z]+(?:_[A-Z]+)+")
_ABOUT_SECRETS = re.compile(r"(?i)password|passphrase|mot de passe|secret|token|\bkey\b|\w[?.:]$")
_VALIDATION = re.compile(
    r"(?:required|nullable|sometimes|confirmed|string|bail|hashed|encrypted)(?:\||$)|(?:min|max|same):\w"
)
_OUTCOMES = word_set("passed failed skipped error success pass fail pending")


def is_variable(name: str) -> bool:
    """Spelled as those of the environment are."""
    return bool(_ENVIRONMENT_VARIABLE.fullmatch(name))


@lru_cache(maxsize=1024)
def secrecy_of(name: str) -> Secrecy:
    words = "_".join(words_of(name[-64:]))
    if name.startswith("--"):  # so that --pwd counts as DB_PWD does, and not as the shell's PWD
        words = f"_{words}"
    found = [(match.end(), secrecy) for secrecy, each in _PATTERNS.items() for match in each.finditer(words)]
    if not found or _DENIAL.search(words):
        return Secrecy.NONE
    end, secrecy = max(found)
    following = set(words[end:].split("_")) - {""}
    if following & _ABOUT:
        return Secrecy.NONE
    if secrecy is Secrecy.REMOTE and is_variable(name):
        secrecy = Secrecy.POSSIBLE
    if following <= _WHICH:
        return secrecy
    if secrecy < Secrecy.CREDENTIAL:
        return secrecy if is_variable(name) else Secrecy.REMOTE
    return Secrecy.CREDENTIAL if is_variable(name) else Secrecy.POSSIBLE


def is_secret(name: str, value: str) -> bool:
    """Whether a literal value that goes by this name must be hidden."""
    secrecy = secrecy_of(name)
    if secrecy is Secrecy.NONE or is_stand_in(value):
        return False
    if secrecy is Secrecy.REMOTE:
        is_digest = len(words_of(name)) == 1 and value == value.lower()
        return " " not in value and is_token(value) and not is_digest
    if secrecy is Secrecy.POSSIBLE:
        return " " not in value and (looks_random(value) or _is_password(name, value))
    if _is_wording(name, value):
        return False
    if secrecy is Secrecy.CREDENTIAL:
        return len(value) >= 6 and not _CONSTANT.fullmatch(value)
    return len(value) >= 3


def _is_password(name: str, value: str) -> bool:
    says_so = any(word.startswith(("pass", "pw")) for word in words_of(name))
    return says_so and len(value) >= 8 and mixes_letters_and_digits(value) and "_" not in value


def _is_wording(name: str, value: str) -> bool:
    """A label, a rule for a form's field or a test's outcome."""
    words = words_of(value)
    if words and not any(map(str.isdigit, value)) and set(words) <= set(words_of(name)):
        return True
    if " " in value and _ABOUT_SECRETS.search(value):
        return True
    return value.lower() in _OUTCOMES or bool(_VALIDATION.match(value))


def describes(name: str) -> bool:
    """Whether it names something that is no secret, however random: a digest, an id, a place."""
    words = words_of(name[-64:])
    return bool(_DENIAL.search("_".join(words))) or not _SETTINGS.isdisjoint(words[-1:])
