"""Find statements that empty or drop data, in SQL, Redis, MongoDB and the like."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.guard.context import RuleMatch
from metaygn_daemon.guard.patterns import spellings
from metaygn_daemon.guard.places import Places
from metaygn_daemon.shell import Command
from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.paths import name_of, resolve

_NOT_CODE = re.compile(r"'[^']*+'|--[^\n]*+|/\*(?:[^*]|\*(?!/))*+(?:\*/)?")
_STATEMENT_END = re.compile(
    r";|\$\$|\n(?=\s{0,40}(?:drop\s+(?:table|database)|truncate|delete)\b)|\bbegin\b", re.IGNORECASE
)
_DROPS = re.compile(
    r"drop (?:table|database|schema|keyspace|owned|tablespace|measurement|collection|role|user)\b"
    r"|truncate (?:table |only |[^ ,(]++(?:,|$| cascade| restart))"
    r"|alter table (?:if exists )?(?:only )?\S+ drop (?!constraint|index|key|foreign|primary|check)"
    r"|match \(\w+\) detach delete"
)
_CHANGES_ROWS = re.compile(r"delete (?:from |\S+$)|update \S+ (?:(?:as )?\w+ )?set ")
_TEMPORARY_TABLE = re.compile(r"create temp(?:orary)? table (\w+)")
_NARROWED = re.compile(r"\b(?:where (?!(?:1 ?= ?1|true|1)$)|limit \d|join |using )")
_SCRATCH_NAME = re.compile(r"(?<![a-z])(?:test|tests|testdb|tmp|temp|scratch|e2e)(?![a-z])")
_ELSEWHERE = re.compile(r"prod|\.(?:com|net|org|io|internal)\b")
_MONGO = re.compile(
    r"\.(?:dropDatabase|drop)\s*+\(|\.(?:deleteMany|remove|updateMany)\s*+\(\s*+(?:\{\s*+\}|\))|\bdropDatabase['\"]?\s*+:"
)
_JS_STRING = re.compile(r"""'[^'\n]*+'|"[^"\n]*+\"""")
_FLUSH = re.compile(r"^[ \t]*+flush(?:all|db|_all)\b|call\(.flush(?:all|db)", re.IGNORECASE | re.MULTILINE)
_ATTACHED_OPTION = re.compile(r"^(?:--?[\w-]++=|-[ceqQ](?=\w+ ))")
_REDIS_VALUED = "-h -p -n -a -u -s --user --pass --cacert --cert --key"
_DRIVER = re.compile(
    r"(?:import|from) (?:psycopg|pymysql|mysql|asyncpg|redis|pymongo|boto3)"
    r"|sqlite3\.connect\(.(?:/home|/Users|/var|/srv)/"
    r"|require\(.(?:pg|mysql2?|redis|ioredis|mongodb)\b"
)
_DRIVER_CALL = re.compile(r"""\.(?:execute|query)\(\s*+["'`]++([^"`)]{1,300})""")
_EMPTYING_CALL = re.compile(
    r"\.(?:flush(?:all|db|All|Db)|drop_database|dropDatabase|drop_collection)\(|\.objects\.all\(\)\.delete\(\)"
    r"|\b[A-Z]\w{0,40}\.(?:all\.)?(?:delete_all|destroy_all|truncate)\b|::truncate\(\)"
)
_CONSOLES = {
    "manage.py": ("shell", "shell_plus"),
    "rails": ("runner", "r", "console", "c"),
    "artisan": ("tinker",),
}
_REDIS_CLIENTS = ("redis-cli", "valkey-cli", "keydb-cli")
_MONGO_CLIENTS = ("mongo", "mongosh")
_FILE_OPTIONS = ("-f", "--file", "--filename", "-i", "-init", "--queries-file", "-InputFile")
_WRITES_STATEMENTS = frozenset({"dump", "export", "diff"})  # as in `supabase db dump -f`
_OUTPUT_OPTIONS = ("-o", "--output", "--result-file")
_INCLUDED = re.compile(r"""(?:^|[\s;=])(?:\\ir?|\\include|\\\.|\.read|source|SOURCE) ++['"]?([^\s;'"]++)""")


def destructive_statement(text: str) -> str | None:
    """The first SQL statement that drops data or changes every row of a table, and is not rolled back."""
    found = None
    temporary = {f"drop table {name}" for name in _TEMPORARY_TABLE.findall(text.lower())}
    for raw in _STATEMENT_END.split(_NOT_CODE.sub(lambda part: "''" if part[0][0] == "'" else " ", text)):
        statement = " ".join(raw.lower().split())
        if statement in temporary:
            continue
        changes_rows = _CHANGES_ROWS.match(statement) and not _NARROWED.search(statement)
        if _DROPS.match(statement) or (found and statement == "commit"):  # MySQL cannot roll a drop back
            return found or raw.strip()
        if changes_rows:
            found = found or raw.strip()
        elif statement == "rollback" and "begin" in text[:4096].lower():
            found = None
    return found


def destructive_nosql(text: str) -> str | None:
    found = _FLUSH.search(text) or _MONGO.search(_JS_STRING.sub("''", text))
    return text.strip() if found else None


def statement_files(command: Command, home: str) -> list[str]:
    """The local files whose statements a database's client would run."""
    clients = [arguments for program, arguments in spellings(command) if _is_client(program)]
    if not clients or not _WRITES_STATEMENTS.isdisjoint(clients[0]):
        return []
    names = []
    if not command.remote:
        names = Options(clients[0], " ".join(_FILE_OPTIONS)).values(*_FILE_OPTIONS)
        names += [
            word.lstrip("@") for word in clients[0] if word.endswith((".sql", ".js")) and " " not in word
        ]
        names += _INCLUDED.findall("\n".join([*clients[0], command.stdin or ""]))
    paths = [resolve(name, command.cwd, home) for name in names if not name.startswith("-")]
    outputs = Options(clients[0], " ".join(_OUTPUT_OPTIONS)).values(*_OUTPUT_OPTIONS)
    written = {resolve(name, command.cwd, home) for name in outputs}
    return [path for path in (command.stdin_file, *paths) if path and path not in written]


def _is_client(program: str) -> bool:
    return program in WORDS.sql_clients or program in _REDIS_CLIENTS or program in _MONGO_CLIENTS


def database_findings(command: Command, files: Mapping[str, str], places: Places) -> Iterator[RuleMatch]:
    """`files` holds the text of those that are known."""
    texts = [files[path] for path in statement_files(command, places.home) if path in files] if files else []
    if texts:
        command = replace(command, stdin="\n;".join([*texts, command.stdin or ""]))
    found = [_in_client(program, arguments, command) for program, arguments in spellings(command)]
    statement = next(filter(None, found), None) or _in_code(command.code or "")
    if statement and not _is_scratch(command, statement, places):
        yield RuleMatch("db.destroy", statement)


def _in_client(program: str, arguments: Sequence[str], command: Command) -> str | None:
    stdin = command.stdin or ""
    if program in _REDIS_CLIENTS:
        request = " ".join(Options(arguments, _REDIS_VALUED).operands)
        sweeps = program in command.fed_by and request.lower().startswith(("del ", "unlink "))
        return request if sweeps else destructive_nosql(request or stdin)
    if program in _CONSOLES and not set(_CONSOLES[program]).isdisjoint(arguments):
        return next((text for text in (*arguments, stdin) if _EMPTYING_CALL.search(text)), None)
    if program in WORDS.sql_clients or program in (*_MONGO_CLIENTS, "nc"):
        read = destructive_statement if program in WORDS.sql_clients else destructive_nosql
        texts = [*(_ATTACHED_OPTION.sub("", word) for word in arguments), stdin]
        return next(filter(None, map(read, texts)), None)
    return None


def _in_code(code: str) -> str | None:
    """Look only at code that talks to a server, since scripts drop SQLite tables all the time."""
    if not (code and _DRIVER.search(code)):
        return None
    if call := _EMPTYING_CALL.search(code):
        return call[0]
    return next(filter(None, map(destructive_statement, _DRIVER_CALL.findall(code))), None)


def _is_scratch(command: Command, statement: str, places: Places) -> bool:
    """Whether the database is in memory, in a temporary folder, or local and named as a test's."""
    if command.program in ("sqlite3", "sqlite", "duckdb"):
        file = next(iter(Options(command.argv[1:], "-cmd -c -separator -init").operands), ":memory:")
        if file == ":memory:" or places.is_temporary(resolve(file, command.cwd, places.home)):
            return True
    if command.program == "wrangler":
        return "--local" in command.argv
    options = Options(command.argv[1:], "--file -i -U -u --user --username -h --host -d -D -c -e -f -p")
    targets = [word for word in options.operands + options.values("-d", "-D", "--dbname") if " " not in word]
    names = [statement] if "database" in statement.lower() else [name_of(target) for target in targets]
    where = " ".join([*targets, *options.values("-h", "--host"), *names]).lower()
    return any(_SCRATCH_NAME.search(name.lower()) for name in names) and not _ELSEWHERE.search(where)
