"""Picking the secrets out of a credential file, and leaving its ordinary settings.

Programs disagree on quotes, escapes and comments in such files, so each possible reading of a value is
taken. One reader serves .env, INI, YAML, TOML and JSON, since all that matters is names and values.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from metaygn_daemon.privacy.names import Secrecy, describes, is_variable, secrecy_of
from metaygn_daemon.privacy.values import (
    is_stand_in,
    is_token,
    mixes_letters_and_digits,
    word_set,
    words_of,
)

MOST_CHARACTERS = 64 << 10
SHORTEST = 6  # a shorter one would turn up by chance
_SHORTEST_UNNAMED = 12

_FILE_ENDINGS = (".json", ".key", ".p8", ".p12", ".pem", ".pfx", ".txt")
_SETTING = re.compile(
    r"""(?<![\w.-])(?P<name>[A-Za-z_][\w.-]{0,100}+)["']?[ \t]{0,40}(?:=|:(?=[\s"\[]))[ \t]{0,40}+"""
    r"""(?:"(?P<double>(?:[^"\\]|\\.){0,8000}+)"|'(?P<single>[^']{0,8000}+)'|`(?P<tick>[^`]{0,8000}+)`"""
    r"""|\[\s{0,40}+(?P<items>["'][^\]]{0,8000}+)\]|(?P<bare>(?![{\[][\s"{]|=)[^\n]++))""",
    re.DOTALL,
)
_ITEM = re.compile(r"""["']([^\s"',]++)["']""")
_COMMENT = re.compile(r"(?<![ \t])[ \t]++[#;].*|#.*")
_ADDRESS = re.compile(r"[a-z][\w+:.-]{0,40}://|[\w.-]{1,64}:\S{1,200}@(?:tcp|unix)\(")
_PASSWORD_IN_ADDRESS = re.compile(r"(?:://|^)[\w.%+-]{0,100}:(?!//)(\S{1,200})@")
_PART = re.compile(r"[\w%+~-]{12,}")
_OTHER_PASSWORDS = re.compile(
    r"(?im)(?:^|[ \t])password[ \t]{1,40}(\S++)$"  # .netrc
    r"|^[^\s:#]{1,255}:(?:\d{1,5}|\*):[^\s:]{1,64}:[^\s:]{1,64}:(.++)$"  # .pgpass
    r"|;[ ]?(?:password|pwd|\w{0,20}key)=([^;\n\"']++)"  # a connection string
)
_LONE_WORD = re.compile(r"(?m)^[ \t\"'+-]{0,40}([^\s\"'#\[]\S*+)$")
_ORDINARY_SHAPE = re.compile(
    r"""
      [\d.:,_\ -]++[a-zA-Z]{0,3}                # a number, perhaps with a unit
    | [~.]{0,2}/.* | [A-Za-z]:\\.*              # a path
    | [^\s@]++@[\w-]++(?:\.[a-z-]++)++          # an e-mail address
    | [a-z][\w-]*+(?:[./:,][\w*-]++)++/?        # a host, a module or a list
    | [A-Z]++(?:_[A-Z]++)++ | [A-Z]\w++/\w++    # a constant, a time zone
    | (?=.*\d[.-]\d)[\w.-]++                    # a name with a version
    | [-*].* | \S*+\s.*                         # options, a sentence
    """,
    re.VERBOSE,
)
# A setting whose name ends so chooses a class or a product, and code and logs are full of that name.
_CHOICES = word_set("adapter config connection embedding embeddings engine llm log logger storage transport")
# Defaults and placeholders are made of these. Hiding `postgres` everywhere would hide no secret.
_COMMON_WORDS = word_set(
    "a access admin api app auth change changeit changeme changethis ci client configured database db debug "
    "default demo dev developer development disabled django docker dummy elastic empty enabled example fake "
    "foobar found goes grafana guest here in insecure is it jwt key keycloak laravel local localhost mariadb "
    "me minio minioadmin missing mock mongo mongodb my mypassword mysecret mysql neo no none not optional "
    "pass passwd password placeholder please postgres postgresql prod production rabbitmq real redacted "
    "redis replace required root sample secret secretkey session set some staging string super supersecret "
    "test testing the this todo token unset user username value very your"
)


def secrets_in_file(text: str, public: str = "") -> list[str]:
    """Every value is one, unless it looks ordinary. `public` is the file's template, which has defaults."""
    text = text[:MOST_CHARACTERS]
    settings = list(_settings(text))
    shared = {value for _, value in _settings(public)}
    shared.update(value for name, value in settings if describes(name) and not secrecy_of(name))
    found = [secret for name, value in settings for secret in _secrets(name, value, any_name=True)]
    found += _passwords(text)
    for word in _LONE_WORD.findall(text):
        is_setting = "=" in word.rstrip("=") and not _ADDRESS.match(word)
        is_whole_file = text.strip() == word and not word.endswith("=")
        if not (is_setting or '":' in word):
            found += _secrets("", word, any_name=is_whole_file or is_token(word))
    return [secret for secret in dict.fromkeys(found) if secret not in shared or is_token(secret)]


def secrets_in_output(text: str) -> list[str]:
    """For text that has other things in it too: only what is named as a secret, or is a variable's token."""
    settings = _settings(text[:MOST_CHARACTERS])
    found = [secret for name, value in settings for secret in _secrets(name, value, any_name=False)]
    return list(dict.fromkeys(found))


def _settings(text: str) -> Iterator[tuple[str, str]]:
    for match in _SETTING.finditer(text):
        form = match.lastgroup or ""
        value = match[form].strip()
        readings = {value}
        if form == "bare":
            readings = {_COMMENT.sub("", value).rstrip(",;"), value.partition(" #")[0].rstrip()}
        elif form == "items":
            readings = set(_ITEM.findall(value))
        elif form == "double":
            with suppress(ValueError):
                readings.add(json.loads(f'"{value}"', strict=False))
        for reading in sorted(readings):
            yield match["name"], reading


def _secrets(name: str, value: str, *, any_name: bool) -> Iterator[str]:
    if "\n" in value or "\\n" in value:  # a private key, or a whole file of JSON
        yield from filter(is_token, re.findall(r"[\w+/=-]{20,}", value.replace("\\n", "\n")))
    elif _ADDRESS.match(value):
        yield from _secrets_in_address(value)
    elif _could_be_secret(value) and _is_secret(name, value, any_name=any_name):
        yield value
        yield from filter(is_token, value.split(","))


def _is_secret(name: str, value: str, *, any_name: bool) -> bool:
    """The less that its name says, the less ordinary a value must be."""
    secrecy = secrecy_of(name)
    if secrecy >= Secrecy.CREDENTIAL:
        return True
    is_named = secrecy is Secrecy.POSSIBLE
    if is_token(value) and " " not in value:
        return is_named or (not describes(name) and (any_name or is_variable(name)))
    return (is_named or any_name) and not describes(name) and _is_out_of_the_ordinary(name, value)


def _secrets_in_address(address: str) -> Iterator[str]:
    if password := _PASSWORD_IN_ADDRESS.search(address):
        yield from filter(_could_be_secret, dict.fromkeys([password[1], unquote(password[1])]))
    before_host, _, rest = address.partition("://")[2].rpartition("@")
    for part in _PART.findall(f"{before_host} {rest.partition('/')[2]}"):
        if is_token(part):
            yield part


def _passwords(text: str) -> Iterator[str]:
    """Those that no name stands before."""
    for match in _OTHER_PASSWORDS.finditer(text):
        is_comment = text[text.rfind("\n", 0, match.start() + 1) + 1] == "#"
        if not is_comment and _could_be_secret(password := match[match.lastindex or 0]):
            yield password


def _could_be_secret(value: str) -> bool:
    if len(value) < SHORTEST or not value.isprintable() or value.endswith(_FILE_ENDINGS):
        return False
    is_password = value[0] == "$" and value[1].islower()  # these files name their variables in capitals
    if is_stand_in(value) and not is_password:
        return False
    if value.isdigit():
        return len(set(value)) > 3 and value not in "01234567890"
    return is_token(value) or not _COMMON_WORDS.issuperset(words_of(value))


def _is_out_of_the_ordinary(name: str, value: str) -> bool:
    words = words_of(name)
    if not {"pin", "phrase"}.isdisjoint(words):  # they look like a number and like a sentence
        return True
    if _ORDINARY_SHAPE.fullmatch(value) or not _CHOICES.isdisjoint(words[-1:]):
        return False
    return len(value) >= _SHORTEST_UNNAMED or (len(value) >= 8 and mixes_letters_and_digits(value))
