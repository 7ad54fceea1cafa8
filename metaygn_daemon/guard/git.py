"""Find git commands that lose local work or overwrite shared history."""

import re
from collections.abc import Iterator, Sequence

from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.guard.context import RuleMatch
from metaygn_daemon.guard.patterns import wildcard
from metaygn_daemon.guard.places import Places
from metaygn_daemon.shell import Command
from metaygn_daemon.shell.git import GitCall
from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.paths import name_of, resolve

_SHARED = wildcard(WORDS.shared_branches)


def git_findings(commands: Sequence[Command], places: Places) -> Iterator[RuleMatch]:
    stashed: set[str] = set()  # folders whose changes an earlier command of this line has put away
    stash_step = ""
    if "git" not in [command.program for command in commands]:
        return
    picks = any(map(_picks_by_name, commands))
    for command in commands:
        if command.program != "git":
            continue
        git = GitCall(command.argv[1:])
        folder = resolve(git.path("."), command.cwd, places.home)
        if git.verb == "stash":
            if _stashes_everything(git.options):
                stashed.add(folder)
            else:
                stashed.discard(folder)
            step, stash_step = stash_step, "".join(git.options.operands[:1])
            if (step, stash_step) == ("apply", "drop"):  # together, a pop
                continue
        if git.verb == "push":
            rules = [] if git.options.has("-n") else [_overwriting_push(git.options), "git.push"]
        elif places.is_temporary(folder):
            continue
        elif _discards(git, command, places):
            rules = [] if folder in stashed else ["git.discard"]
        else:
            rules = [_other_loss(git, command, places, picks=picks)]
        yield from (RuleMatch(rule, " ".join(command.argv)) for rule in rules if rule)


def _picks_by_name(command: Command) -> bool:
    """Whether it selects some branches by name, as opposed to excluding some."""
    if command.program == "grep":
        return not Options(command.argv[1:]).has("-v")
    return command.program == "git" and not {"--list", "--merged"}.isdisjoint(command.argv)


def _stashes_everything(options: Options) -> bool:
    if options.has("-k", "--keep-index", "-p", "--patch", "-S", "--staged"):
        return False
    return options.operands in ([], ["push"]) or options.operands[0] == "save"


def _discards(git: GitCall, command: Command, places: Places) -> bool:
    options = git.options
    if paths := git.reverted_paths():
        settles_conflict = options.has("--ours", "--theirs") and "." not in paths
        return not (settles_conflict or _are_expendable(paths, git, command, places))
    match git.verb:
        case "reset":
            return options.has("--hard")
        case "checkout" | "switch" | "checkout-index":
            return options.has("-f", "--force", "--discard-changes")
        case "read-tree":
            return options.has("--reset") and options.has("-u")
        case "rm":
            keeps = options.has("--cached", "-n")
            return options.has("-f", "--force") and not keeps and bool({".", "*"} & set(options.operands))
        case "submodule":
            return options.operands[:1] in (["deinit"], ["update"]) and options.has("-f", "--force")
    return False


def _are_expendable(paths: list[str], git: GitCall, command: Command, places: Places) -> bool:
    """Whether each path is generated, or holds only the agent's own changes."""
    whole = [resolve(git.path(path), command.cwd, places.home) for path in paths]
    return bool(whole) and all(
        path in places.context.own_files
        or name_of(path) in WORDS.lock_files
        or places.is_regenerable(path.replace(places.project, "/project", 1))
        for path in whole
    )


def _other_loss(git: GitCall, command: Command, places: Places, *, picks: bool) -> str | None:
    options = git.options
    match git.verb, options.operands:
        case "clean", _ if not options.has("-n", "-i", "--interactive"):
            return None if _are_expendable(options.operands, git, command, places) else "git.clean"
        case "stash", ["clear" | "drop", *_]:
            return "git.stash-drop"
        case "worktree", ["remove", path, *_] if options.has("-f", "--force"):
            is_scratch = ".claude/worktrees/agent-" in path or places.is_temporary(
                resolve(path, command.cwd, places.home)
            )
            return None if is_scratch else "git.worktree-remove"
        case "branch", names if _deletes_by_force(options):
            sweeping = any(_is_shared(name) or (name.startswith("$(") and not picks) for name in names)
            return "git.delete-shared" if sweeping else "git.delete-branch"
        case ("filter-branch" | "filter-repo" | "prune", _) | ("reflog", ["expire" | "delete", *_]):
            return None if options.has("--analyze", "-n") else "git.history"
        case "gc", _ if options.value("--prune") in ("now", "all"):
            return "git.history"
        case "update-ref", [name, *_] if options.has("-d") and (name == "HEAD" or _is_shared(name)):
            return "git.history"
    return None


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
