"""Find secrets in URLs, headers, markup and sentences."""

import re
from typing import Any

from metaygn_daemon.privacy.names import PLAIN_WORDS, is_secret
from metaygn_daemon.privacy.rule import Rule, Span, fake, if_random, unless_stand_in
from metaygn_daemon.privacy.values import is_token, mixes_letters_and_digits

_PUBLIC = re.compile(rb"(?i)pub|host|fingerprint|sha|cache|page|next|\bid\b")
_PORT = re.compile(rb"\d{2,5}[/?#]")


def _if_told(match: Any) -> Span | None:
    """In a sentence, a password differs from a word by its digits, and a key by looking random."""
    if b"pass" in match[0][:12].lower() and mixes_letters_and_digits(match[1].decode()):
        return unless_stand_in(match)
    return if_random(match)


def _unless_port(match: Any) -> Span | None:
    return None if _PORT.match(match[1]) else unless_stand_in(match)


def _if_token(match: Any) -> Span | None:
    return match.span(1) if is_token(match[1].decode()) else None


def _if_named_token(match: Any) -> Span | None:
    """Digests are in one case, so one of those is not enough."""
    is_public = _PUBLIC.search(match.string, max(0, match.start() - 12), match.start(1))
    return None if is_public or match[1].islower() else _if_token(match)


PLACED = (
    Rule(
        "password in a URL",
        r"""(?:://|\w\w:/)[^\s:/"'`<>]*:([^\s/"'`<>]+)@""",  # one slash: it was tidied as a path
        hides=(
            "postgres://app:" + "swordfish@db/app",
            "redis://:" + "p@ss@cache:6379",
            "amqp:/app:" + "swordfish@mq",
        ),
        spares=("http://localhost:8080/@vite/client", "postgres://app:${PASSWORD}@db", "ssh://git@host:22/x"),
        narrow=unless_stand_in,
    ),
    Rule(
        "password with a slash in a URL",
        r"""://[\w.%+-]*:([^\s/"'`<>@${]*/[^\s"'`<>@]{0,100}[^\s"'`<>@/])@[\w\[]""",
        hides=("postgres://app:" + "sword/fish@db/app",),
        spares=("http://localhost:3000/users/ann@example.org", "http://host:${PORT}/react@18"),
        narrow=_unless_port,
        cue=r"://[\w.%+-]*:[^\s@]*@",
    ),
    Rule(
        "password in a driver's address",
        r"""\w:([^\s:"'`]+)@(?:tcp|unix)\(|jdbc:oracle:\w+:\w+/([^\s"'`@]+)@""",
        hides=("app:" + "swordfish@tcp(db:3306)/shop", "jdbc:oracle:thin:scott/" + "swordfish@db:1521:orcl"),
        spares=("%s:%s@tcp(%s)/%s", "root@tcp(db)/shop"),
        narrow=unless_stand_in,
        cue=r"@(?:tcp|unix)\(|jdbc:oracle:",
    ),
    Rule(
        "code in a query",
        r"[?&](?:code|appid|ticket|signature|sid|session(?:_?id)?)=([\w%.~+/=-]{20,})",
        hides=("/api/run?code=" + fake(40),),
        spares=("/errors?code=connection_was_refused_twice",),
        narrow=_if_token,
    ),
    Rule(
        "token in a webhook's path",
        r"(?i)https://[\w./@-]*hooks?(?:b2)?(?:[/.][\w./@-]*)?/([A-Za-z0-9]{24,})",
        hides=("https://chat.example/hooks/" + fake(26),),
        spares=("https://docs.example/hooks/useSyncExternalStoreWithSelector",),
        narrow=_if_token,
        cue=r"(?i)https://[\w./@-]*hook",
    ),
    Rule(
        "token in a URL",
        r"https?://([\w-]{20,})@",
        hides=(f"https://{fake(32)}@git.example/app.git",),
        spares=("https://continuous-integration@git.example",),
        narrow=if_random,
    ),
    Rule(
        "authorization header",
        r"""(?i)authorization[\\"'\]]*[ \t]*[:=,][ \t]*[\\"'`]*(?:bearer|basic|token|bot|apikey) +"""
        r"([\w.~+/=|:-]{6,})",
        hides=("Authorization: Bearer " + fake(43), '{"authorization": "Basic dXNlcjpwdw=="}'),
        spares=('"Authorization": f"Bearer {token}"', "Authorization: Bearer $TOKEN"),
        narrow=unless_stand_in,
    ),
    Rule(
        "bearer token",
        r"""(?i)(?:\bbearer +|authorization[\\"']*: *[\\"']*)([\w.~+/=-]{16,})""",
        hides=("sent Bearer " + fake(43), "Authorization: " + fake(32)),
        spares=("Bearer authentication/authorization",),
        narrow=if_random,
    ),
    Rule(
        "cookie",
        r"""(?i)\bcookie: *([\w.-]+=[^\s"'\\;]+(?:; *[\w.-]+=[^\s"'\\;]+)*)""",
        hides=("Cookie: theme=dark; session=" + fake(32),),
        spares=("cookie: string", "Cookie: theme=dark"),
        narrow=if_random,
    ),
    Rule(
        "sentence",
        r"""(?i)\b(?:password|passphrase|mot de passe|(?:api|secret|access) key|cl. api|token|secret)"""
        r"""(?: is:?| est| ?:) +["'`]?([^\s"'`(\[]{5,}[^\s"'`(\[.,;)])""",
        hides=("the password is sw0rdfish.", "my API key: " + fake(20), "le mot de passe est sw0rdfish"),
        spares=("the password is incorrect", "the token is base64-encoded", "if token is sentinel2:"),
        narrow=_if_told,
    ),
    Rule(
        "token after a word for one",
        r"""(?i:password|secret|[ _]key|token|salt)\b(?:[ "',:]+\w{1,10}\b){0,4}[ "',:]+([\w+/-]{14,})""",
        hides=("Generated password for the first login: " + fake(14), "Unseal Key 1: " + fake(44)),
        spares=("the host's public key is " + fake(44), "the token in commit 9f3a7c1e5b8d20469f3a"),
        narrow=_if_named_token,
        cue=r"""(?i:password|secret|[ _]key|token|salt)[ "',:]""",
    ),
    Rule(
        "XML element",
        rf"(?i)<([\w.:-]*(?:{PLAIN_WORDS}|token))(?: [^<>\n]*)?>([^<\n]+)</",
        hides=("<password>" + "swordfish</password>", "<ClientSecret>" + "swordfish</ClientSecret>"),
        spares=("<password>${env.PASSWORD}</password>", "<ResetPassword>Forgot it?</ResetPassword>"),
        narrow=lambda match: match.span(2) if is_secret(match[1].decode(), match[2].decode()) else None,
        cue=r"(?i)(?:pass\w*|pwd|secret|key|token)>",
    ),
    Rule(
        "user and password in code",
        r"""(?:\bauth ?= ?[(\[]|(?:Basic|Digest)Auth\w*\(|Credentials?\(|\.login\()["'][^"'\n]*["'], ?"""
        r"""["']([^"'\n]{4,})["']""",
        hides=('get(url, auth=("admin", "swordfish"))', "smtp.login('me@example.org', 'swordfish')"),
        spares=('get(url, auth=("admin", password))',),
        narrow=unless_stand_in,
    ),
)
