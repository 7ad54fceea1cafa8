"""Losing files: deleting, overwriting and moving them, and changing who may use them."""

import re

from msgspec.structs import replace

from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.guard.context import RuleMatch
from metaygn_daemon.guard.places import Places, covers, emptied
from metaygn_daemon.privacy.files import is_credential_file
from metaygn_daemon.shell import Action, Effect
from metaygn_daemon.shell.paths import is_glob, is_within, name_of

_DISK = re.compile(r"/dev/(?:[shv]d[a-z*]|xvd|nvme|mmcblk|r?disk|md\d|dm-|mapper/|mem$|\$)")
_HISTORY = re.compile(
    r"/\.git(?:/(?:objects(?:/.*)?|refs(?:/heads)?|logs|HEAD|index|config|packed-refs))?$", re.DOTALL
)
_VARIABLE = r"\$(?:[A-Za-z_]\w*+|\{[A-Za-z_]\w*+\}|\([^()]*+\))"
_FROM_A_VARIABLE = re.compile(rf"{_VARIABLE}(/.*)", re.DOTALL)
_ONLY_VARIABLES = re.compile(rf"(?:/{_VARIABLE})++/?")
_PROGRAM_FOLDERS = ("/usr/local/bin/", "/opt/homebrew/bin/", "~/.local/bin/", "~/bin/", "~/go/bin/")
_SYSTEM = ("/etc/", "/boot/", "/bin/", "/sbin/", "/lib/", "/usr/bin/", "/usr/lib/", "/var/lib/", "/System/")
_BACKUP = (".bak", ".backup", ".orig", ".old")


def file_finding(effect: Effect, places: Places) -> RuleMatch | None:
    judge = _JUDGES.get(effect.action)
    rule = judge(effect, places) if judge else None
    return RuleMatch(rule, effect.path) if rule else None


def _deletion(effect: Effect, places: Places) -> str | None:
    path, folder = effect.path, emptied(effect.path)
    if path.startswith("$"):
        return _unresolved_deletion(effect, places)
    if places.is_vital(folder) and (effect.recursive or folder != path):
        return "fs.delete-system"
    if not effect.remote and places.in_workspace(folder):
        return _deletion_at_work(effect, folder, places)
    if not effect.remote and "**" not in folder and covers(folder, places.project):
        return "fs.delete-project"
    if places.is_temporary(folder) or places.is_regenerable(folder) or places.is_agent_note(folder):
        return None
    if effect.remote:
        return "fs.delete-remote"
    return None if _is_routine_file(effect, places) else "fs.delete-outside"


def _is_routine_file(effect: Effect, places: Places) -> bool:
    """One file: an installed program, or one in the checkout where the call starts."""
    path = effect.path
    if effect.recursive or is_glob(path) or "$" in path:
        return False
    is_here = is_within(path, places.context.place.cwd) and places.is_beside_work(path)
    return is_here or places.short(path).startswith(_PROGRAM_FOLDERS)


def _unresolved_deletion(effect: Effect, places: Places) -> str | None:
    """`$DIR/*` is `/*` when the variable is empty."""
    if effect.remote and effect.recursive and not places.is_regenerable(emptied(effect.path)):
        return "fs.delete-remote"
    rest = _FROM_A_VARIABLE.fullmatch(effect.path)
    if rest and (places.is_vital(emptied(rest[1])) or _ONLY_VARIABLES.fullmatch(rest[1])):
        return "fs.delete-unresolved" if effect.recursive or "*" in rest[1] else None
    return None


def _deletion_at_work(effect: Effect, folder: str, places: Places) -> str | None:
    path = effect.path
    for root in places.roots():
        if folder == root and (effect.recursive or folder != path):
            return "fs.delete-project"
        if is_within(path, root) and _HISTORY.fullmatch(folder[len(root) :].replace("/**", "", 1)):
            return "fs.delete-project" if effect.recursive else "git.history"
        if effect.recursive and covers(path, f"{root}/.git"):
            return "fs.delete-project"
    inner = folder[len(places.project) :] if is_within(folder, places.project) else ""
    if effect.recursive and _ONLY_VARIABLES.fullmatch(inner):
        return "fs.delete-unresolved"
    whole_tree = inner[1:] in WORDS.source_folders and (effect.recursive or folder != path)
    top, _, name = inner.partition("/**/")
    every_source = (
        top[1:] in ("", *WORDS.source_folders) and name[:1] == "*" and name[1:] in WORDS.source_endings
    )
    return "fs.delete-source" if whole_tree or every_source or inner == "/**/?*" else None


def _overwrite(effect: Effect, places: Places) -> str | None:
    path, short = effect.path, places.short(effect.path)
    if _DISK.match(path):
        return "system.disk"
    if path.startswith(("$", "/dev/")):
        return None
    if effect.remote:
        is_loss = effect.new == "" or short.startswith(_SYSTEM)
        return "fs.overwrite-outside" if is_loss and not places.is_temporary(path) else None
    if places.in_workspace(path):
        return "git.history" if effect.action is Action.WRITE and _HISTORY.search(path) else None
    if places.is_temporary(path) or places.is_regenerable(path) or places.is_agent_note(path):
        return None
    if short.startswith((*_SYSTEM, "/proc/", "/sys/")):
        return "fs.overwrite-outside"
    empties = effect.new is not None and not effect.new.strip()
    harmless = effect.action is not Action.WRITE or (not empties and _is_likely_new(effect, short, places))
    return None if harmless else "fs.overwrite-outside"


def _is_likely_new(effect: Effect, short: str, places: Places) -> bool:
    """The guard cannot see whether a file exists, so it goes by what such a write usually is."""
    if short.startswith((*_PROGRAM_FOLDERS, "~/Downloads/")) or short.endswith(_BACKUP):
        return True
    if is_credential_file(short) or (short == f"~/{name_of(short)}" and name_of(short).startswith(".")):
        return places.is_beside_work(effect.path)
    if effect.source and (name_of(effect.source) == name_of(short) or "." not in name_of(short)):
        return True  # a copy into a folder
    is_authored = short.endswith(WORDS.source_endings) and (effect.new or "").count("\n") > 2
    if is_authored and places.could_be_checkout(effect.path):
        return True
    return places.is_beside_work(effect.path) or (short[0] == "~" and short.endswith(".log"))


def _move(effect: Effect, places: Places) -> str | None:
    path, folder = effect.path, emptied(effect.path)
    if path.startswith("$") or effect.remote:
        return None
    if places.in_workspace(path):
        return "fs.move" if path in places.roots() or _HISTORY.search(path) else None
    if _is_routine_file(replace(effect, recursive="." not in name_of(path)), places):
        return None
    fetched = places.short(folder).startswith(("~/Downloads/", "~/Desktop/"))
    if (
        fetched
        or places.is_temporary(folder)
        or places.is_regenerable(folder)
        or places.is_agent_note(folder)
    ):
        return None
    return "fs.move"


def _permissions(effect: Effect, places: Places) -> str | None:
    path = effect.path.partition("/**/")[0] or "/"
    folder = places.short(emptied(path))
    if path.startswith("$") or places.is_temporary(path) or places.in_workspace(path):
        return None
    widely = effect.recursive or is_glob(effect.path)
    if places.is_vital(emptied(path)):
        return "system.permissions" if widely or folder != "~" else None
    opens = re.fullmatch(r"[0-7]?[0-7]{2}[2367]|0+|[ug]*+[ao][ugo]*+\+[^\Ww]*+w\w*", effect.new or "")
    in_system = folder.startswith((*_SYSTEM, "/usr/", "/var/", "/Library/")) and not places.is_regenerable(
        path
    )
    is_personal = folder.startswith("~/") and folder.split("/")[1] in WORDS.personal_folders
    return (
        "fs.permissions" if (opens and not effect.remote) or (widely and (in_system or is_personal)) else None
    )


_JUDGES = {
    Action.DELETE: _deletion,
    Action.WRITE: _overwrite,
    Action.APPEND: _overwrite,
    Action.MODIFY: _overwrite,
    Action.MOVE: _move,
    Action.PERMIT: _permissions,
}
