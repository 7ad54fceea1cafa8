"""What well-known programs do to the files that they are given. Paths here are still as they were typed."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from metaygn_daemon.shell.archives import PACKERS
from metaygn_daemon.shell.git import GitCall
from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.patches import patch_effects
from metaygn_daemon.shell.paths import is_glob, name_of
from metaygn_daemon.shell.reading import READERS, hides_values
from metaygn_daemon.shell.script import Action, Effect

# The known text of a file that this command line wrote, or of standard input for None.
Contents = Callable[[str | None], str | None]

_SUBSTITUTE = re.compile(
    r"[\d,$ ]{0,24}s([/|#@,:!~])((?:\\.|(?!\1).)*+)\1((?:\\.|(?!\1).)*+)\1\w*", re.DOTALL
)
_WITH_SUFFIX = re.compile(r"(-[nErsz]*i).+", re.DOTALL)
_SED_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ELSEWHERE = re.compile(r"[\w.@$-]+:(.*)", re.DOTALL)
_RSYNC_VALUED = "-e --rsh --exclude --include --filter -f --exclude-from --files-from"


def effects_of(program: str, arguments: list[str], contents: Contents) -> list[Effect]:
    if program in READERS:
        return [] if hides_values([program, *arguments]) else READERS[program](arguments)
    if program in PACKERS:
        return PACKERS[program](arguments)
    if program in _WRITERS and "--help" not in arguments and "--version" not in arguments:
        return _WRITERS[program](arguments, contents)
    return []


def in_place(expressions: list[str], paths: list[str]) -> list[Effect]:
    """The edit that sed or perl makes with these expressions."""
    if len(expressions) == 1 and (parts := _SUBSTITUTE.fullmatch(expressions[0].strip("; "))):
        pattern = parts[2].removeprefix("^")
        replacement = re.sub(r"(?<!\\)&", lambda _: pattern, parts[3], count=4)
        old, new = (
            _SED_ESCAPE.sub(lambda c: "\n" if c[1] == "n" else c[1], part) for part in (pattern, replacement)
        )
        return [Effect(Action.MODIFY, path, old=old, new=new) for path in paths]
    patch = "\n".join(expressions)
    return [Effect(Action.MODIFY, path, patch=patch) for path in paths]


def _each(action: Action, valued: str = "") -> Callable[[list[str], Contents], list[Effect]]:
    def effects(arguments: list[str], _: Contents) -> list[Effect]:
        options = Options(arguments, valued)
        recursive = options.has("-r", "-R", "--recursive")
        return [Effect(action, path, recursive) for path in options.operands]

    return effects


def _rimraf(arguments: list[str], _: Contents) -> list[Effect]:
    return [Effect(Action.DELETE, path, recursive=True) for path in Options(arguments).operands]


def _chmod(arguments: list[str], _: Contents) -> list[Effect]:
    words = [word for word in arguments if not re.fullmatch(r"--.*|-[Rfvhc]+", word)]
    recursive = Options(arguments).has("-R", "--recursive")
    return [Effect(Action.PERMIT, path, recursive, new=words[0]) for path in words[1:]]


def _tee(arguments: list[str], contents: Contents) -> list[Effect]:
    options = Options(arguments)
    action = Action.APPEND if options.has("-a", "--append") else Action.WRITE
    return [Effect(action, path, new=contents(None)) for path in options.operands]


def _sed(arguments: list[str], _: Contents) -> list[Effect]:
    # An empty word is BSD's `-i ''`, and what follows `-i` in one word is a suffix, not more options.
    words = [found[1] if (found := _WITH_SUFFIX.fullmatch(word)) else word for word in arguments if word]
    options = Options(words, "-e --expression -f --file")
    expressions = options.values("-e", "--expression", "-f", "--file")
    paths = options.operands if expressions else options.operands[1:]
    expressions = expressions or options.operands[:1]
    if options.has("-i", "--in-place"):
        return in_place(expressions, paths)
    return [] if hides_values(["sed", *arguments]) else [Effect(Action.READ, path) for path in paths]


def _yq(arguments: list[str], _: Contents) -> list[Effect]:
    options = Options([word for word in arguments if word not in ("e", "eval")])
    if options.has("-i", "--inplace"):
        return in_place(options.operands[:1], options.operands[1:])
    return [Effect(Action.READ, path) for path in options.operands[1:]]


def _ssh_keygen(arguments: list[str], _: Contents) -> list[Effect]:
    options = Options(arguments, "-f -t -N -C -b -P -R -F")
    creates = options.has("-t", "-N") and not options.has("-p", "-l", "-y")
    return [Effect(Action.WRITE, path) for path in options.values("-f") if creates]


def _dd(arguments: list[str], _: Contents) -> list[Effect]:
    given = {name: value for name, _, value in (word.partition("=") for word in arguments)}
    source = Action.COPY if "of" in given else Action.READ
    return [
        Effect(action, given[key]) for key, action in (("if", source), ("of", Action.WRITE)) if key in given
    ]


def _transfer(taken: Action | None) -> Callable[[list[str], Contents], list[Effect]]:
    """cp, mv, install and ln, by what each does to its sources."""

    def effects(arguments: list[str], contents: Contents) -> list[Effect]:
        options = Options(arguments, "-t --target-directory -m --mode -o -g -S")
        sources, folder = options.operands, options.value("-t", "--target-directory")
        if folder is None and len(sources) < 2:
            return []
        target = sources.pop() if folder is None else folder
        into = folder or len(sources) > 1 or target.endswith("/") or name_of(target) in (".", "..", "tmp")
        keeps = options.has("-n", "--no-clobber", "-i", "-b", "--backup") or not (taken or options.has("-f"))
        recursive = taken is Action.MOVE or options.has("-r", "-R", "-a", "--recursive")
        if taken is Action.MOVE and target == "/dev/null":
            return [Effect(Action.DELETE, source, True) for source in sources]
        found = [Effect(taken, source, recursive) for source in sources] if taken else []
        for source in sources:
            is_dotfile = re.fullmatch(r"\.\w+", name_of(source)) and "." not in name_of(target)  # cp .zshrc ~
            path = f"{target}/{name_of(source)}" if into or is_dotfile or is_glob(source) else target
            text = "" if source == "/dev/null" else contents(source)
            found.append(Effect(Action.CREATE if keeps else Action.WRITE, path, new=text, source=source))
        return found

    return effects


def _sync(valued: str) -> Callable[[list[str], Contents], list[Effect]]:
    """rsync and scp, where either end may be on another machine."""

    def effects(arguments: list[str], contents: Contents) -> list[Effect]:
        options = Options(arguments, valued)
        if len(options.operands) < 2 or options.has("-n", "--dry-run", "--list-only"):
            return []
        *sources, target = options.operands
        far = _ELSEWHERE.fullmatch(target)
        local = [source for source in sources if not _ELSEWHERE.fullmatch(source)]
        found = [Effect(Action.SEND if far else Action.COPY, source, True) for source in local]
        if not far:
            found += [e for e in _transfer(Action.COPY)(["--", *sources, target], contents) if e.source]
        if options.has("--remove-source-files"):
            found += [Effect(Action.MOVE, source, True) for source in local]
        if any(name.startswith("--del") for name, _ in options.given):
            folder = (far[1] or ".") if far else target
            mirrored = ["*" if source.endswith(("/", ".")) else name_of(source) for source in sources]
            found += [Effect(Action.DELETE, f"{folder}/{name}", True, remote=bool(far)) for name in mirrored]
        return found

    return effects


def _robocopy(arguments: list[str], _: Contents) -> list[Effect]:
    switches = {word.lower().lstrip("/") for word in arguments if word.startswith("/")}
    paths = [word.replace("\\", "/") for word in arguments if not re.fullmatch(r"//?\w+(?::.*)?", word)]
    if len(paths) < 2 or "l" in switches:
        return []
    taken = Action.COPY if switches.isdisjoint({"mov", "move"}) else Action.MOVE
    purged = [] if switches.isdisjoint({"mir", "purge"}) else [Effect(Action.DELETE, f"{paths[1]}/*", True)]
    return [Effect(taken, paths[0], True, into=paths[1]), *purged]


def _upload(arguments: list[str], _: Contents) -> list[Effect]:
    """`aws s3 cp`, `gsutil cp`, `rclone copy` and the like."""
    words = Options(arguments, "--profile --region --acl --exclude --include").operands
    verb = next((i for i, word in enumerate(words) if word in ("cp", "mv", "sync", "rsync", "copy")), None)
    if verb is None or ":" not in words[-1]:
        return []
    return [Effect(Action.SEND, path, True) for path in words[verb + 1 : -1] if ":" not in path]


def _az(arguments: list[str], _: Contents) -> list[Effect]:
    files = Options(arguments, "-f --file -s --source").values("-f", "--file", "-s", "--source")
    return [Effect(Action.SEND, path, True) for path in files if {"upload", "upload-batch"} & set(arguments)]


def _sftp(_: list[str], contents: Contents) -> list[Effect]:
    uploads = re.findall(r"(?m)^m?put (?:-r )?(\S+)", contents(None) or "")
    return [Effect(Action.SEND, path, True) for path in uploads]


def _patch(arguments: list[str], contents: Contents) -> list[Effect]:
    options = Options(arguments, "-p --strip -i --input -d -o -F")
    if options.has("--dry-run"):
        return []
    source = options.value("-i", "--input") or next(iter(options.operands[1:]), None)
    strip = options.value("-p", "--strip") or ""
    text = contents(source) or ""
    if options.operands:
        return [Effect(Action.MODIFY, options.operands[0], patch=text or None)]
    return patch_effects(text, int(strip) if strip in ("0", "1", "2", "3") else None) or [_SOME_EDIT]


def _apply_patch(arguments: list[str], contents: Contents) -> list[Effect]:
    return patch_effects(arguments[0] if arguments else contents(None) or "")


def _git(arguments: list[str], contents: Contents) -> list[Effect]:
    git = GitCall(arguments)
    options, found = git.options, []
    if git.verb == "apply" and not options.has("--check", "--stat", "--numstat", "--cached"):
        found = patch_effects(contents(next(iter(options.operands), None)) or contents(None) or "") or [
            _SOME_EDIT
        ]
    elif git.verb == "rm" and not options.has("--cached", "-n", "--dry-run"):
        found = [Effect(Action.UNTRACK, path) for path in options.operands]
    elif git.verb in ("show", "cat-file"):
        found = [Effect(Action.READ, word.partition(":")[2]) for word in options.operands if ":" in word]
    elif git.verb == "mv":
        found = _transfer(Action.MOVE)(git.arguments, contents)
    else:
        found = [Effect(Action.REVERT, path) for path in git.reverted_paths()]
    return [replace(effect, path=git.path(effect.path)) for effect in found]


_SOME_EDIT = Effect(Action.MODIFY, "**/?*")  # a patch whose text is not known
_WRITERS: dict[str, Callable[[list[str], Contents], list[Effect]]] = {
    **dict.fromkeys(("rm", "grm", "unlink", "srm"), _each(Action.DELETE)),
    **dict.fromkeys(("rimraf", "del-cli"), _rimraf),
    **dict.fromkeys(("chmod", "chown", "chgrp"), _chmod),
    **dict.fromkeys(("sed", "gsed"), _sed),
    **dict.fromkeys(("cp", "install"), _transfer(Action.COPY)),
    **dict.fromkeys(("tee", "sponge"), _tee),
    **dict.fromkeys(("aws", "gsutil", "gcloud", "rclone", "mc"), _upload),
    "shred": _each(Action.DELETE, "-n --iterations -s --size"),
    "truncate": lambda arguments, _: [
        Effect(Action.WRITE, path, new="") for path in Options(arguments, "-s --size -r --reference").operands
    ],
    "touch": _each(Action.CREATE, "-d -t -r"),
    "mv": _transfer(Action.MOVE),
    "ln": _transfer(None),
    "dd": _dd,
    "yq": _yq,
    "ssh-keygen": _ssh_keygen,
    "rsync": _sync(_RSYNC_VALUED),
    "scp": _sync("-i -P -o -F -J -l"),
    "robocopy": _robocopy,
    "az": _az,
    "sftp": _sftp,
    "patch": _patch,
    "apply_patch": _apply_patch,
    "git": _git,
}
