"""The files whose contents a command would print or send."""

import re
from collections.abc import Callable, Sequence

from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.paths import name_of
from metaygn_daemon.shell.script import Action, Effect

_PRINTERS = (
    "cat tac nl less more bat batcat strings xxd od hexdump base64 base32 rev sort uniq cut paste column "
    "fold diff sdiff comm zcat view vi vim nano pr expand iconv head tail"
)
GREPS = ("grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "findstr")
_GREP_SUMMARIES = ("-q", "--quiet", "-c", "--count", "-l", "--files-with-matches", "-L", "--files")
_SETTING_NAMES = re.compile(r"\^(?:[A-Z_]+|\([A-Z_|]+\))=")
_SECRET_NAME = re.compile("KEY|SECRET|TOKEN|PASS|PW|AUTH|CRED|PRIVATE|SALT|UR[LI]|DSN|CONN")
_MASKS = re.compile(r"s(.)=\.[*+]\$?\1")
_GREP_VALUED = (
    "-e --regexp -f --file -m --max-count -A -B -C --context --include --exclude --exclude-dir -g --glob -t "
    "--type -d"
)
_CURL_UPLOADS = ("-d", "--data", "--data-binary", "--data-raw", "--data-urlencode", "--json", "-F", "--form")
_CURL_VALUED = " ".join(_CURL_UPLOADS) + " -T --upload-file -o --output -H --header -X -u -w -A -b -e -m"
_NAMES_ONLY = re.compile(r"\[[\w^=-]+\][*+]=?|\^(?:\[\^=\]|\\w|[\w\[\]()|*+-])++=?")  # it ends by the `=`


def grep_options(arguments: Sequence[str]) -> Options:
    return Options(arguments, _GREP_VALUED)


def _reads(paths: list[str], action: Action = Action.READ, *, recursive: bool = False) -> list[Effect]:
    return [Effect(action, path, recursive) for path in paths if path != "-"]


def _print(arguments: list[str]) -> list[Effect]:
    return _reads([word for word in Options(arguments).operands if not word.lstrip("+").isdigit()])


def hides_values(argv: Sequence[str]) -> bool:
    """Whether a filter prints only counts, file names, the names in NAME=value lines, or plain settings."""
    program, arguments = name_of(argv[0]), argv[1:]
    if program in GREPS:
        options = grep_options(arguments)
        patterns = options.values("-e", "--regexp") or options.operands[:1]
        names_only = options.has("-o") and all(map(_NAMES_ONLY.fullmatch, patterns))
        harmless = len(options.given) == options.has("-E", "-n") and all(map(_is_plain_setting, patterns))
        return names_only or (harmless and bool(patterns)) or options.has(*_GREP_SUMMARIES)
    if program == "cut":
        options = Options(arguments, "-d -f")
        return options.value("-d") == "=" and options.value("-f") == "1"
    if program == "awk":
        options = Options(arguments, "-F")
        return options.value("-F") == "=" and set(re.findall(r"\$\w", "".join(options.operands[:1]))) == {
            "$1"
        }
    if program == "sed":
        return any(map(_MASKS.match, arguments)) and not Options(arguments).has("-i", "--in-place")
    return program in ("wc", "md5sum", "sha256sum", "shasum")


def _is_plain_setting(pattern: str) -> bool:
    """A pattern such as `^PORT=`, which picks out settings that are no secret."""
    return bool(_SETTING_NAMES.fullmatch(pattern)) and not _SECRET_NAME.search(pattern)


def _grep(arguments: list[str]) -> list[Effect]:
    options = grep_options(arguments)
    paths = options.operands[0 if options.has("-e", "--regexp", "-f", "--file") else 1 :]
    included = [f"{root}/{name}" for name in options.values("--include")[:8] for root in paths or ["."]]
    return _reads(paths + included, recursive=True)


def _after_program(arguments: list[str]) -> list[Effect]:
    """For awk and jq, whose first operand is a program unless `-f` names one."""
    options = Options(arguments, "-F -v -f --arg --argjson")
    return _reads(options.operands[len(options.values("--arg", "--argjson")) + (not options.has("-f")) :])


def _curl(arguments: list[str]) -> list[Effect]:
    options = Options(arguments, _CURL_VALUED)
    uploads = options.values("-T", "--upload-file")
    for value in options.values(*_CURL_UPLOADS):
        if found := re.match(r"[\w.\[\]-]*=?[@<]([^;]+)", value):
            uploads.append(found[1])
    saved = options.values("-o", "--output")
    if options.has("-O", "--remote-name"):
        saved += [url.rpartition("/")[2] for url in options.operands]
    return _reads(uploads, Action.SEND) + _reads(saved, Action.WRITE)


def _wget(arguments: list[str]) -> list[Effect]:
    options = Options(arguments, "-O --output-document --post-file --body-file -P --header")
    saved = options.values("-O", "--output-document")
    named = [] if saved or options.has("-P") else [url.rpartition("/")[2] for url in options.operands]
    sent = options.values("--post-file", "--body-file")
    return _reads(sent, Action.SEND) + _reads(saved, Action.WRITE) + _reads(named, Action.CREATE)


def _httpie(arguments: list[str]) -> list[Effect]:
    return _reads([word.partition("@")[2] for word in arguments if "@" in word], Action.SEND)


def _gh(arguments: list[str]) -> list[Effect]:
    options = Options(arguments, "-d --desc -F --body-file -R --repo")
    match options.operands:
        case ["gist", "create", *paths] | ["release", "upload", _, *paths]:
            return _reads(paths, Action.SEND)
    return _reads(options.values("-F", "--body-file"), Action.SEND)


def _openssl(arguments: list[str]) -> list[Effect]:
    options = Options(arguments, "-in -out")
    if arguments[:1] in (["enc"], ["base64"]) and options.has("-out"):
        return [Effect(Action.COPY, path, into=options.value("-out")) for path in options.values("-in")]
    if {"-noout", "-pubout", "-out", "x509"} & set(arguments) or "-in" not in arguments:
        return []
    return _reads(options.values("-in"))


def _mail(arguments: list[str]) -> list[Effect]:
    return _reads(Options(arguments, "-a -A -s").values("-a", "-A"), Action.SEND)


READERS: dict[str, Callable[[list[str]], list[Effect]]] = {
    **dict.fromkeys(_PRINTERS.split(), _print),
    **dict.fromkeys(GREPS, _grep),
    **dict.fromkeys(("awk", "gawk", "jq"), _after_program),
    **dict.fromkeys(("http", "https", "xh"), _httpie),
    **dict.fromkeys(("mail", "mailx", "mutt"), _mail),
    "curl": _curl,
    "wget": _wget,
    "gh": _gh,
    "openssl": _openssl,
}
