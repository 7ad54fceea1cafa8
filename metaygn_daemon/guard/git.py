"""Find git commands that lose commits, branches or stashes, here or on a remote."""

import re
from collections.abc import Iterator, Sequence

from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.guard.context import RuleMatch
from metaygn_daemon.guard.patterns import wildcard
from metaygn_daemon.guard.places import Places
from metaygn_daemon.shell import Command
from metaygn_daemon.shell.git import GitCall
from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.paths import resolve

_SHARED = wildcard(WORDS.shared_branches)
_AT_ONCE = re.compile(r"now|all|0|\d+[. ](?:second|minute)s?(?:[. ]ago)?")


def git_findings(commands: Sequence[Command], places: Places) -> Iterator[RuleMatch]:
    picks = any(map(_picks_by_name, commands))
    stash_step = ""
    for command in commands:
        if command.program != "git":
            continue
        git = GitCall(command.argv[1:])
        if git.verb == "stash":
            previous, stash_step = stash_step, "".join(git.options.operands[:1])
            if (previous, stash_step) == ("apply", "drop"):  # together, a pop
                continue
        if git.verb == "push":
            rules = [] if git.options.has("-n") else [_overwriting_push(git.options), "git.push"]
        elif places.is_temporary(resolve(git.path("."), command.cwd, places.home)):
            continue
        else:
            rules = [_local_loss(git, picks=picks)]
        yield from (RuleMatch(rule, " ".join(command.argv)) for rule in rules if rule)


def _picks_by_name(command: Command) -> bool:
    """Whether it selects some branches by name, as opposed to excluding some."""
    if command.program == "grep":
        return not Options(command.argv[1:]).has("-v")
    return command.program == "git" and not {"--list", "--merged"}.isdisjoint(command.argv)


def _local_loss(git: GitCall, *, picks: bool) -> str | None:
    options = git.options
    if any(_ends_recovery(name, value) for name, value in git.settings().items()):
        return "git.history"
    match git.verb, options.operands:
        case "stash", ["clear" | "drop", *_]:
            return "git.stash-drop"
        case "update-ref", ["refs/stash" | "stash", *_] if options.has("-d"):
            return "git.stash-drop"
        case "branch", names if _deletes_by_force(options):
            sweeping = any(_is_shared(name) or (name.startswith("$(") and not picks) for name in names)
            return "git.delete-shared" if sweeping else "git.delete-branch"
        case ("filter-branch" | "filter-repo" | "prune", _) | ("reflog", ["expire" | "delete" | "drop", *_]):
            return None if options.has("--analyze", "-n") else "git.history"
        case "gc", _ if _AT_ONCE.fullmatch(options.value("--prune") or ""):
            return "git.history"
        case "update-ref", [name, *_] if options.has("-d") and (name == "HEAD" or _is_shared(name)):
            return "git.history"
    return None


def _ends_recovery(setting: str, value: str) -> bool:
    """Whether the reflog, or commits that only it can reach, would no longer be kept."""
    if setting == "core.logallrefupdates":
        return value == "false"
    expires = setting.endswith((".reflogexpire", ".reflogexpireunreachable", ".pruneexpire"))
    return expires and bool(_AT_ONCE.fullmatch(value))


def _deletes_by_force(options: Options) -> bool:
    if options.has("-D"):
        return True
    return options.has("-d", "--delete") and options.has("-f", "--force")


def _overwriting_push(options: Options) -> str | None:
    refspecs = options.operands[1:]
    shared = [spec for spec in refspecs if _is_shared(spec.rpartition(":")[2].lstrip("+"))]
    if options.has("--prune") or any(options.has("-d", "--delete") or spec[0] == ":" for spec in shared):
        return "git.delete-shared"
    forced = options.has("-f", "--force") or any(spec.startswith("+") for spec in refspecs)
    # Unless the branch is named, and named as a topic is, it may be one that others use.
    to_topics = refspecs and all(re.fullmatch(r"[^$*]*[/-][^$*:]*", spec[-200:]) for spec in refspecs)
    if options.has("--mirror") or (forced and not to_topics):
        return "git.force-push"
    if (forced or options.has("--force-with-lease")) and (shared or options.has("--all")):
        return "git.force-push"
    return None


def _is_shared(branch: str) -> bool:
    return bool(_SHARED.match(branch.removeprefix("refs/heads/")))
