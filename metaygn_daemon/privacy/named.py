"""Find secrets by the name that they are given."""

import re
from typing import Any

from metaygn_daemon.privacy.literals import Assignment, literal_of
from metaygn_daemon.privacy.names import PLAIN_WORDS, VAGUE_WORDS, describes, is_secret
from metaygn_daemon.privacy.rule import Rule, Span, fake
from metaygn_daemon.privacy.values import is_token

_MORE_WORDS = r"(?:[A-Z0-9_-][\w-]*)?"
_PLAIN_NAME = rf"[\w.-]*(?i:{PLAIN_WORDS}){_MORE_WORDS}"
_VAGUE_NAME = rf"[\w.-]*(?i:{VAGUE_WORDS}){_MORE_WORDS}"
_NAME = rf"[\w.:-]*(?i:{PLAIN_WORDS}|{VAGUE_WORDS}){_MORE_WORDS}"
_PLAIN_CUES = r"pass|pw|psk|secret|mnemonic|phrase|key|token"
_END_OF_NAME = r"""(?:\\?["']\]?|\[\])?"""
_OPERATOR = r"(?:: ?(?:str|string|String|&str|SecretStr))?[ \t]*(?::=|=>|\?=|=)[ \t]*|[ \t]*:[ \t]*"
_ODD_VALUE = (  # it has a letter beside a digit, or changes case more often than a name does
    r"""(?:\[\s*)?(?:\\?["'`])?[\w+/.~!@#%-]*"""
    r"(?:[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]{2}[a-z]|[a-z][A-Z][a-z][A-Z])"
)
_QUOTE = r"""\\?["']"""
_OTHERWISE = r"""(?:["'], *(?:default=)?|(?:["']\))? (?:or|\|\||\?\?) )"""
_LIST = re.compile(rb"""\[\s{0,40}(?=\\?["'])""")
_NEXT_ITEM = re.compile(rb"""\\?["'],\s{0,40}\\?["'][^\s"'\\]{1,256}""")
_QUOTES = (b'"', b"'", b'\\"')


def _assigned(match: Any) -> Span | None:
    """The match's first group is a name, and its second is all between that and the value."""
    data, name, position = match.string, match[1].decode(), match.end(2)
    if opening := _LIST.match(data, position):
        position = opening.end()
    operator = " " if b"value" in match[2] else match[2].decode()
    literal = literal_of(Assignment(data, match.start(1), name, operator, position))
    if literal is None or not is_secret(name, literal[0]):
        return None
    start, end = literal[1]
    while opening and (item := _NEXT_ITEM.match(data, end)):
        end = item.end()
    return start, end


def _assigned_in_quotes(match: Any) -> Span | None:
    return _assigned(match) if match.string.startswith(_QUOTES, match.end(2)) else None


def _gives_value(match: Any) -> bool:
    """`setPassword("…")` and `storePassword "…"` do, but `getSecret("…")` and a sentence give a name."""
    name: bytes = match[1].lower()
    if match[2] == b"(":
        return name.startswith((b"set", b"with"))
    return name.endswith(b"password") if match[2] == b" " else True


def _unless_flag(match: Any) -> Span | None:
    return None if match.string.startswith(b"-", match.end()) else _assigned(match)


def _if_token(match: Any) -> Span | None:
    return match.span(2) if is_token(match[2].decode()) and not describes(match[1].decode()) else None


NAMED = (
    Rule(
        "assignment",
        rf"({_PLAIN_NAME}){_END_OF_NAME}({_OPERATOR})",
        hides=(
            "DB_PASSWORD=swordfish",
            "DB_PASSWORD_READONLY=sword.fish",
            "DB_PW=s(word!fish",
            "export AWS_SECRET_ACCESS_KEY=" + fake(40),
            'password = "correct horse"',
            "secret_key='swordfish'",
            'api_key: str = "' + fake(20) + '"',
            f'api_keys = ["{fake(20)}", "{fake(21)}"]',
            "  password: Swordfish_Bay",
            "  password: NoNewSwordfish",
            "spring.datasource.password=Sword_fish",
            "[client]\npassword = swordfish",
            '{\\"client_secret\\": \\"' + fake(12) + '\\"}',
            "Server=db;Password=p4ss!word;Encrypt=true",
            "X-Api-Key: " + fake(32),
            "//registry.example/:_authToken=" + fake(36),
        ),
        spares=(
            'password = request.form["password"]',
            "connect(user=user, password=password)",
            "def login(password: str, api_key: Optional[str] = None):",
            "PASSWORD=$DB_PASSWORD",
            "PASSWORD_MIN_LENGTH=100000",
            'if password == "":',
            "PWD=/srv/app",
            "def getpass(prompt='Password: ', stream=None):",
            "def __init__(self, password=None):",
            "env = {'MYSQL_PWD': password}",
            "configure(SECRET_KEY=settings.SECRET_KEY)",
            '"password": "Your password is too short"',
            '"password": "required|min:8"',
            "'password' => 'hashed',",
            "existingSecret: postgres-credentials",
            "test_reset_password: passed",
        ),
        narrow=_assigned,
        cue=rf"""(?i:{_PLAIN_CUES})[\w-]*[\\"'\[\] \t]*[:=?]""",
    ),
    Rule(
        "assignment to a vague name",
        rf"({_VAGUE_NAME}){_END_OF_NAME}({_OPERATOR}){_ODD_VALUE}",
        hides=(
            "os.environ['SERVICE_TOKEN'] = '" + fake(16) + "'",
            "GET /?page=2&token=" + fake(43),
            "GET /maps?key=" + fake(30),
            f'const mapsKey = "{fake(32)}";',
        ),
        spares=(
            "token = tokenizer.next()",
            "token: ${{ secrets.GITHUB_TOKEN }}",
            'pad_token = "<pad>"',
            'key = "550e8400-e29b-41d4-a716-446655440000"',
            f'cache_key = "{fake(32)}"',
            "--- PASS: TestParse2Of3Things4 (0.00s)",
        ),
        narrow=_assigned,
        cue=rf"""(?i:{VAGUE_WORDS}){_MORE_WORDS}[\\"'\[\] \t]*[:=?]""",
    ),
    Rule(
        "variable that holds a token",
        r"""\b([A-Z][A-Z0-9_]{2,})=["']?([\w+/-]{20,}=*)(?:[\s"'\\]|$)""",
        hides=("SONAR_LOGIN=" + fake(40),),
        spares=("GIT_COMMIT=" + fake(40), "TMPDIR=/var/folders/zz/" + fake(30)),
        narrow=_if_token,
        cue=r"""[A-Z]=["']?[\w+/-]*\d[A-Za-z]""",
    ),
    Rule(
        "name and value",
        rf"""(?:\bENV +|\b(?:name|key): +"?)({_NAME})((?:"?,?\r?\n?[ \t+-]*value:)? +)""",
        hides=("ENV DB_PASSWORD swordfish", "- name: DB_PASSWORD\n  value: swordfish"),
        spares=("- name: API_KEY\n  valueFrom:", "- name: Password reset"),
        narrow=lambda match: _assigned(match) if b"value" in match[2] or match[0].startswith(b"E") else None,
        cue=r"ENV |\svalue: ",
    ),
    Rule(
        "name and value as attributes",
        rf"""(?i:name|key){_END_OF_NAME}[=:] ?{_QUOTE}({_NAME})"""
        rf"""({_QUOTE},?\s*(?:{_QUOTE})?(?i:(?:parameter)?value){_END_OF_NAME}[=:] ?)""",
        hides=('<add key="ApiKey" value="swordfish" />', '{"name": "DB_PASSWORD", "value": "swordfish"}'),
        spares=('<add key="Timeout" value="30" />', '<input name="password" value="" />'),
        narrow=_assigned_in_quotes,
        cue=r"""["'],?\s*\\?["']?(?:Parameter)?[Vv]alue\\?["']?[=:] ?\\?["']""",
    ),
    Rule(
        "default for a variable",
        rf"""(?:(?i:env|environ\.get|setdefault|define|property|env\.fetch)\( ?["']|env\.)({_NAME})"""
        f"({_OTHERWISE})",
        hides=(
            'monkeypatch.setenv("API_KEY", "' + fake(12) + '")',
            'os.getenv("APP_SECRET") or "swordfish"',
            "process.env.API_KEY ?? 'swordfish'",
        ),
        spares=('os.getenv("API_KEY", "")', 'os.getenv("API_KEY", default)'),
        narrow=_assigned_in_quotes,
        cue=rf"""(?i)(?:pass\w*|pwd?|secret|key|_base|token){_OTHERWISE}["']""",
    ),
    Rule(
        "default in a shell",
        rf"\$\{{({_NAME}):?[-=]([^\s}}]+)\}}",
        hides=("${DB_PASSWORD:-" + "swordfish}",),
        spares=("${DB_PASSWORD:-}", "${API_KEY:-unset}", "${DB_PASSWORD:-$OTHER}"),
        narrow=lambda match: (
            match.span(2) if len(match[2]) > 7 and is_secret(match[1].decode(), match[2].decode()) else None
        ),
        cue=r"\$\{\w+:?[-=]",
    ),
    Rule(
        "setter or comparison",
        r"""(\w*(?i:password|passwd|secret|api_?key))( [!=]==? |\(| )["'][^\s"']{6,}["']""",
        hides=("storePassword 'sw0rdfish'", 'client.setApiKey("sw0rdfish")', "if password == 'sw0rdfish':"),
        spares=('getSecret("database")', "no such secret 'postgres-1'", "read_password('Password:')"),
        narrow=lambda match: _assigned(match) if _gives_value(match) else None,
    ),
    Rule(
        "flag",
        rf"""(?:^|[\s"'])(--(?:{_PLAIN_NAME}|{_VAGUE_NAME})|-\w*(?:pass|password))( +|", ")""",
        hides=(
            "login --password swordfish",
            "deploy --token " + fake(24),
            "run --api-key '" + fake(12) + "'",
            "keytool -storepass swordfish",
            '["login", "--password", "swordfish"]',
        ),
        spares=("login --password-stdin", 'login --password "$PASSWORD"', "psql --password --host db"),
        narrow=_unless_flag,
    ),
)
