"""Find calls that delete, overwrite or move files, or change their permissions."""

import re

from msgspec.structs import replace

from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.guard.context import RuleMatch
from metaygn_daemon.guard.places import Places, covers, emptied
from metaygn_daemon.model.stakes import Loss, LossKind
from metaygn_daemon.privacy.files import is_credential_file
from metaygn_daemon.shell import Action, Effect
from metaygn_daemon.shell.paths import is_glob, is_within, name_of

_DISK = re.compile(r"/dev/(?:[shv]d[a-z*]|xvd|nvme|mmcblk|r?disk|md\d|dm-|mapper/|mem$|\$)")
_HISTORY = re.compile(
    r"/\.git(?:/(?:objects(?:/.*)?|refs(?:/heads)?|logs|HEAD|index|config|packed-refs))?$", re.DOTALL
)
# What only git can reach: the reflog, the stash, branches, and the state of worktrees and submodules.
_RECOVERY = re.compile(r"/\.git/(?:logs|refs/(?:stash|heads|tags)|worktrees|modules)(?:/|$)")
_VARIABLE = r"\$(?:[A-Za-z_]\w*+|\{[A-Za-z_]\w*+\}|\([^()]*+\))"
_FROM_A_VARIABLE = re.compile(rf"{_VARIABLE}(/.*)", re.DOTALL)
_ONLY_VARIABLES = re.compile(rf"(?:/{_VARIABLE})++/?")
_PROGRAM_FOLDERS = ("/usr/local/bin/", "/opt/homebrew/bin/", "~/.local/bin/", "~/bin/", "~/go/bin/")
_SYSTEM = ("/etc/", "/boot/", "/bin/", "/sbin/", "/lib/", "/usr/bin/", "/usr/lib/", "/var/lib/", "/System/")
_OPEN_TO_ALL = re.compile(r"[0-7]?[0-7]{2}[2367]|0+|[ug]*+[ao][ugo]*+\+[^\Ww]*+w\w*")
_SETTLED_BY_A_COPY = frozenset({"fs.delete-outside", "fs.delete-source", "fs.overwrite-outside", "fs.move"})
_BACKUP = (".bak", ".backup", ".orig", ".old")


def file_finding(effect: Effect, places: Places) -> RuleMatch | None:
    judge = _JUDGES.get(effect.action)
    rule = judge(effect, places) if judge else None
    if rule is None:
        return _possible_loss(effect, places)
    moves_project = rule == "fs.move" and places.in_workspace(effect.path)
    if rule in _SETTLED_BY_A_COPY and not moves_project and _can_be_looked_up(effect, places):
        return RuleMatch(rule, effect.path, _loss(effect))
    return RuleMatch(rule, effect.path)


def _possible_loss(effect: Effect, places: Places) -> RuleMatch | None:
    """The call looks ordinary, but the files that it takes may have no other copy."""
    if effect.action not in (Action.DELETE, Action.WRITE) or not _can_be_looked_up(effect, places):
        return None
    folder = emptied(effect.path)
    if places.in_workspace(folder):
        rule, is_routine = "fs.unsaved", places.is_generated(folder)
    else:
        rule = "fs.delete-outside" if effect.action is Action.DELETE else "fs.overwrite-outside"
        is_routine = places.is_disposable(folder) or places.short(folder).startswith(_PROGRAM_FOLDERS)
    return None if is_routine else RuleMatch(rule, effect.path, _loss(effect), presumed=False)


def _loss(effect: Effect) -> Loss:
    if effect.action is Action.WRITE:
        return Loss(LossKind.OVERWRITE, (effect.path,), recursive=False, source=effect.source or "")
    return Loss(LossKind.DELETE, (effect.path,), recursive=effect.recursive)


def _can_be_looked_up(effect: Effect, places: Places) -> bool:
    path = effect.path
    if effect.remote or "$" in path:
        return False
    if "/.git/" in f"{path}/":  # no snapshot holds a repository's own files
        return False
    return places.in_workspace(emptied(path)) or _copy_is_enough(path, places)


def _copy_is_enough(path: str, places: Places) -> bool:
    """A copy does not keep the system running or the user logged in, and a search has no known end."""
    short = places.short(path)
    if short.startswith((*_SYSTEM, "/dev/", "/proc/", "/sys/")) or "/**/" in path:
        return False
    if covers(emptied(path), places.project):
        return False
    if any(is_within(short, folder) for folder in WORDS.credential_folders):
        return False
    return not (places.is_vital(emptied(path)) or places.holds_essentials(emptied(path)))


def _is_history(path: str) -> bool:
    return not path.endswith(".lock") and bool(_HISTORY.search(path) or _RECOVERY.search(path))


def _takes_contents(effect: Effect) -> bool:
    """Whether it reaches what is inside a folder, as `rm -r src` and `rm src/*` do."""
    return effect.recursive or emptied(effect.path) != effect.path


def _deletion(effect: Effect, places: Places) -> str | None:
    folder = emptied(effect.path)
    if effect.path.startswith("$"):
        return _unresolved_deletion(effect, places)
    if places.is_vital(folder) and _takes_contents(effect):
        return "fs.delete-system"
    if effect.remote:
        return None if places.is_disposable(folder) else "fs.delete-remote"
    if places.in_workspace(folder):
        return _deletion_at_work(effect, folder, places)
    if "**" not in folder and covers(folder, places.project):
        return "fs.delete-project"
    if places.is_disposable(folder) or _is_routine_file(effect, places):
        return None
    return "fs.delete-outside"


def _is_routine_file(effect: Effect, places: Places) -> bool:
    """Whether it is a single file: an installed program, or one in the checkout where the call starts."""
    path = effect.path
    if effect.recursive or is_glob(path) or "$" in path:
        return False
    if places.short(path).startswith(_PROGRAM_FOLDERS):
        return True
    return is_within(path, places.context.place.cwd) and places.is_beside_work(path)


def _unresolved_deletion(effect: Effect, places: Places) -> str | None:
    """`$DIR/*` is `/*` when the variable is empty."""
    if effect.remote and effect.recursive and not places.is_regenerable(emptied(effect.path)):
        return "fs.delete-remote"
    found = _FROM_A_VARIABLE.fullmatch(effect.path)
    if found is None:
        return None
    rest = found[1]
    is_sweeping = effect.recursive or "*" in rest
    could_be_vital = places.is_vital(emptied(rest)) or _ONLY_VARIABLES.fullmatch(rest)
    return "fs.delete-unresolved" if is_sweeping and could_be_vital else None


def _deletion_at_work(effect: Effect, folder: str, places: Places) -> str | None:
    for root in places.roots():
        if folder == root and _takes_contents(effect):
            return "fs.delete-project"
        below_root = folder[len(root) :].replace("/**", "", 1)
        if is_within(effect.path, root) and _HISTORY.fullmatch(below_root):
            return "fs.delete-project" if effect.recursive else "git.history"
        if is_within(effect.path, root) and _RECOVERY.match(below_root) and not folder.endswith(".lock"):
            return "git.history"
        if effect.recursive and covers(effect.path, f"{root}/.git"):
            return "fs.delete-project"
    if not is_within(folder, places.project):
        return None
    inner = folder[len(places.project) :]
    if effect.recursive and _ONLY_VARIABLES.fullmatch(inner):
        return "fs.delete-unresolved"
    is_source_folder = inner[1:] in WORDS.source_folders and _takes_contents(effect)
    return "fs.delete-source" if is_source_folder or _names_every_source_file(inner) else None


def _names_every_source_file(glob: str) -> bool:
    """Whether a glob below the project is like `/**/*.py` or `/src/**/*.py`."""
    if glob == "/**/?*":
        return True
    top, _, name = glob.partition("/**/")
    is_by_ending = name.startswith("*") and name[1:] in WORDS.source_endings
    return is_by_ending and top[1:] in ("", *WORDS.source_folders)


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
        return "git.history" if effect.action is Action.WRITE and _is_history(path) else None
    if places.is_disposable(path):
        return None
    if short.startswith((*_SYSTEM, "/proc/", "/sys/")):
        return "fs.overwrite-outside"
    if effect.action is not Action.WRITE:
        return None
    empties = effect.new is not None and not effect.new.strip()
    if empties or not _is_likely_new(effect, short, places):
        return "fs.overwrite-outside"
    return None


def _is_likely_new(effect: Effect, short: str, places: Places) -> bool:
    """Guess whether a write makes a new file, from what such a write usually is."""
    name = name_of(short)
    if short.startswith((*_PROGRAM_FOLDERS, "~/Downloads/")) or short.endswith(_BACKUP):
        return True
    if places.is_beside_work(effect.path):
        return True
    is_home_dotfile = name.startswith(".") and short == f"~/{name}"
    if is_home_dotfile or is_credential_file(short):
        return False
    if places.is_in_sibling(effect.path) and effect.new:
        return True
    if effect.source and (name_of(effect.source) == name or "." not in name):
        return True  # a copy into a folder
    is_authored = short.endswith(WORDS.source_endings) and (effect.new or "").count("\n") > 2
    if is_authored and places.could_be_checkout(effect.path):
        return True
    return short.startswith("~") and short.endswith(".log")


def _move(effect: Effect, places: Places) -> str | None:
    path, folder = effect.path, emptied(effect.path)
    if path.startswith("$") or effect.remote:
        return None
    if places.in_workspace(path):
        return "fs.move" if path in places.roots() or _is_history(path) else None
    may_be_folder = "." not in name_of(path)
    if _is_routine_file(replace(effect, recursive=may_be_folder), places):
        return None
    was_fetched = places.short(folder).startswith(("~/Downloads/", "~/Desktop/"))
    return None if was_fetched or places.is_disposable(folder) else "fs.move"


def _permissions(effect: Effect, places: Places) -> str | None:
    path = effect.path.partition("/**/")[0] or "/"
    folder = places.short(emptied(path))
    if path.startswith("$") or places.is_temporary(path) or places.in_workspace(path):
        return None
    is_sweeping = effect.recursive or is_glob(effect.path)
    if places.is_vital(emptied(path)):
        return "system.permissions" if is_sweeping or folder != "~" else None
    if not effect.remote and _OPEN_TO_ALL.fullmatch(effect.new or ""):
        return "fs.permissions"
    if not is_sweeping:
        return None
    if folder.startswith((*_SYSTEM, "/usr/", "/var/", "/Library/")):
        return None if places.is_regenerable(path) else "fs.permissions"
    is_personal = folder.startswith("~/") and folder.split("/")[1] in WORDS.personal_folders
    return "fs.permissions" if is_personal else None


_JUDGES = {
    Action.DELETE: _deletion,
    Action.WRITE: _overwrite,
    Action.APPEND: _overwrite,
    Action.MODIFY: _overwrite,
    Action.MOVE: _move,
    Action.PERMIT: _permissions,
}
