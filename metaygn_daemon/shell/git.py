"""A git command line, taken apart."""

import re
from collections.abc import Sequence

from metaygn_daemon.model.windows_paths import as_posix
from metaygn_daemon.shell.options import Options

_GLOBAL_VALUED = "-C -c --git-dir --work-tree --namespace"
_VALUED = {
    "checkout": "-b -B --orphan --conflict --pathspec-from-file",
    "switch": "-c -C --create --orphan --conflict",
    "restore": "-s --source --conflict --pathspec-from-file",
    "rm": "--pathspec-from-file",
    "commit": "-m --message -F --file -C -c -t --author --date",
    "config": "-f --file",
    "clean": "-e --exclude",
    "push": "-o --push-option --repo",
    "stash": "-m --message --pathspec-from-file",
}
# Without `--` only git knows whether a word is a file or a branch. Branches rarely end like this.
_LIKE_A_PATH = re.compile(
    r"\.\.?(/.*)?|:/.*|.*[/*]|/.*|(.*/)?(\.[\w.-]+|[A-Z]\w+file)|.*\.(?!x$|v\d)[A-Za-z]\w{0,7}"
)
_LIKE_A_BRANCH = re.compile(
    r"(?:origin|upstream|refs|feature|feat|fix|bugfix|hotfix|chore|refactor|release|dependabot|renovate)/[^*]*[^/*]"
)
_SOURCE_FOLDERS = frozenset({"src", "lib", "tests"})
_SKIPS_HOOKS = re.compile(
    r"(?:HUSKY|LEFTHOOK)=(?:0|false)$|GIT_CONFIG_\w+=.*(?i:core\.hookspath)"
    r"|(?:SKIP|PREK_SKIP|HUSKY_SKIP_HOOKS|LEFTHOOK_EXCLUDE|OVERCOMMIT_DISABLE|SKIP_SIMPLE_GIT_HOOKS)=."
)
_LISTED_ELSEWHERE = "**/?*"  # some files, which the command line does not name


class GitCall:
    def __init__(self, arguments: Sequence[str]) -> None:
        leading = Options(arguments, _GLOBAL_VALUED, in_order=True)
        self.folders = leading.values("-C")
        self._overrides = leading.values("-c")
        self.verb, *self.arguments = leading.operands or [""]
        self.options = Options(self.arguments, _VALUED.get(self.verb, ""))

    def path(self, path: str) -> str:
        """As seen from the folder where git was started."""
        for folder in reversed(self.folders):
            if not as_posix(path).startswith(("/", "$")):
                path = f"{folder}/{path}"
        return path

    def settings(self) -> dict[str, str]:
        """Those that it sets, for itself or for good, by their names in lower case. Unsetting gives ""."""
        pairs = [override.partition("=")[::2] for override in self._overrides]
        if self.verb == "config" and not self.options.has("--get", "--get-all", "--get-regexp"):
            match self.options.operands:
                case ["get", *_]:
                    pass
                case ["unset", name]:
                    pairs.append((name, ""))
                case [name] if self.options.has("--unset", "--unset-all"):
                    pairs.append((name, ""))
                case ["set", name, value] | [name, value]:
                    pairs.append((name, value))
        return {name.lower(): value for name, value in pairs}

    def skips_hooks(self, assignments: Sequence[str]) -> bool:
        """`assignments` are the variables that are set for it."""
        if self.options.has("--no-verify", "--no-verif", "--no-veri") or "core.hookspath" in self.settings():
            return True
        if self.verb == "commit" and self.options.has("-n"):
            return True
        return any(map(_SKIPS_HOOKS.match, assignments))

    def pathspecs(self) -> list[str]:
        """For a command all of whose operands are paths."""
        return [_LISTED_ELSEWHERE] if self.options.has("--pathspec-from-file") else self.options.operands

    def reverted_paths(self) -> list[str]:
        """The paths whose working copies it would replace."""
        options = self.options
        if self.verb not in ("restore", "checkout") or options.has("-h", "--help", "-p", "--patch"):
            return []
        if self.verb == "restore":
            index_only = options.has("-S", "--staged") and not options.has("-W", "--worktree")
            return [] if index_only else self.pathspecs()
        if options.has("-b", "-B", "--orphan", "-t", "--track", "--detach"):
            return []
        if options.has("--pathspec-from-file"):
            return self.pathspecs()
        if options.after_dashes is not None:
            return options.after_dashes
        if options.operands and is_path(options.operands[0]):
            return options.operands
        return options.operands[1:]


def is_path(word: str) -> bool:
    if _LIKE_A_BRANCH.fullmatch(word):
        return False
    return word in _SOURCE_FOLDERS or word.startswith("src/") or bool(_LIKE_A_PATH.fullmatch(word[-200:]))
