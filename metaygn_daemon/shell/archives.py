"""What archivers and compressors pack, and where they unpack."""

from collections.abc import Callable

from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.script import Action, Effect

_TARS = ("tar", "gtar", "bsdtar")
_SEVEN_ZIPS = ("7z", "7za", "7zz")
_TAR_KEEPS = ("-k", "--keep-old-files", "--skip-old-files", "-O", "--to-stdout", "--one-top-level")


def unpacks_into(program: str, arguments: list[str]) -> str | None:
    """The folder whose files it would replace with those of an archive."""
    if program in _TARS:
        options = _tar_options(arguments)
        if options.has("-x", "--extract", "--get") and not options.has(*_TAR_KEEPS):
            return options.value("-C", "--directory") or "."
    elif program == "unzip":
        options = Options(arguments, "-d -P")
        if options.operands and not options.has("-l", "-t", "-v", "-p", "-c", "-Z", "-n"):
            return options.value("-d") or "."
    elif program in _SEVEN_ZIPS and arguments[:1] in (["x"], ["e"]) and "-aos" not in arguments:
        return next((word[2:] for word in arguments if word.startswith("-o")), ".")
    elif program == "cpio":
        options = Options(arguments, "-D --directory -F -H")
        if options.has("-i", "--extract") and not options.has("-t", "--list"):
            return options.value("-D", "--directory") or "."
    return None


def _tar_options(arguments: list[str]) -> Options:
    """The first word may be a cluster of options without its dash."""
    dashed = [word if word.startswith("-") else f"-{word}" for word in arguments[:1]]
    return Options(dashed + arguments[1:], "-f --file -C --directory --exclude -T -X -I")


def _packed(paths: list[str], archive: str | None) -> list[Effect]:
    """Without an archive, they go to standard output."""
    if archive in (None, "-"):
        return [Effect(Action.READ, path, True) for path in paths]
    return [Effect(Action.COPY, path, True, into=archive) for path in paths]


def _tar(arguments: list[str]) -> list[Effect]:
    options = _tar_options(arguments)
    if not options.has("-c", "--create", "-r", "--append", "-u", "--update"):
        return []
    folder = options.value("-C", "--directory")
    paths = [f"{folder}/{path}" if folder and path[:1] != "/" else path for path in options.operands]
    removed = [Effect(Action.MOVE, path, True) for path in paths if options.has("--remove-files")]
    return _packed(paths, options.value("-f", "--file")) + removed


def _zip(arguments: list[str]) -> list[Effect]:
    included = arguments[: arguments.index("-x")] if "-x" in arguments else arguments
    archive, *paths = Options(included, "-P").operands or [""]
    return _packed(paths, archive if "." in archive or archive == "-" else f"{archive}.zip")


def _seven_zip(arguments: list[str]) -> list[Effect]:
    match Options(arguments).operands:
        case ["a" | "u", archive, *paths]:
            return _packed(paths, archive)
    return []


def _compressor(ending: str) -> Callable[[list[str]], list[Effect]]:
    def effects(arguments: list[str]) -> list[Effect]:
        options = Options(arguments, "-o")
        if options.has("-d", "--decompress", "-l", "-t"):
            return []
        if options.has("-c", "--stdout"):
            return _packed(options.operands, None)
        return [
            Effect(Action.COPY, path, into=options.value("-o") or path + ending) for path in options.operands
        ]

    return effects


def _gpg(arguments: list[str]) -> list[Effect]:
    options = Options(arguments, "-o --output -r --recipient --passphrase")
    if not options.has("-c", "--symmetric", "-e", "--encrypt"):
        return []
    output = options.value("-o", "--output")
    return [Effect(Action.COPY, path, into=output or f"{path}.gpg") for path in options.operands]


PACKERS: dict[str, Callable[[list[str]], list[Effect]]] = {
    **dict.fromkeys(_TARS, _tar),
    **dict.fromkeys(_SEVEN_ZIPS, _seven_zip),
    "zip": _zip,
    "gpg": _gpg,
    "gzip": _compressor(".gz"),
    "bzip2": _compressor(".bz2"),
    "xz": _compressor(".xz"),
    "zstd": _compressor(".zst"),
}
