"""Programs whose job is to run another command."""

import shlex
from collections.abc import Callable
from typing import NamedTuple

from metaygn_daemon.shell.git import GitCall
from metaygn_daemon.shell.options import Options


class Inner(NamedTuple):
    """The command that a wrapper runs, and where."""

    argv: list[str]
    folder: str | None = None
    remote: bool = False
    volumes: list[str] | None = None  # for a throwaway container: its OUTSIDE:INSIDE mounts
    assignments: tuple[str, ...] = ()


class _Prefix(NamedTuple):
    valued: str = ""  # its options that take a value
    skip: int = 0  # operands before the command
    folder: str = ""  # its options that change the folder
    code: str = ""  # its options whose value is shell code


_UV = _Prefix(
    "--with --with-requirements --with-editable --python -p --project --directory --package --extra --group "
    "--env-file --from --index --only-group --no-group",
    folder="--directory",
)
_NPX = _Prefix("-p --package -c --call -w --workspace --prefix", code="-c --call")
_PNPM = _Prefix("--filter -F -C --dir --package", folder="-C --dir")
_CONDA = _Prefix("-n --name -p --prefix --cwd", folder="--cwd")
_PREFIXES: dict[str, _Prefix] = {
    **dict.fromkeys(("nohup", "builtin", "command", "setsid", "unbuffer", "chronic", "busybox"), _Prefix()),
    **dict.fromkeys(("noglob", "nocorrect", "coproc", "corepack", "torsocks", "pkexec"), _Prefix()),
    **dict.fromkeys(("lvm", "winpty", "fakeroot", "firejail", "prlimit", "eatmydata", "toybox"), _Prefix()),
    **dict.fromkeys(("proxychains", "proxychains4"), _Prefix("-f")),
    **dict.fromkeys(("timeout", "gtimeout"), _Prefix("-s --signal -k --kill-after", skip=1)),
    **dict.fromkeys(("npx", "bunx", "pnpx"), _NPX),
    **dict.fromkeys(("taskset", "chrt", "chroot"), _Prefix(skip=1)),
    "sudo": _Prefix("-u --user -g --group -h --host -p -C -D --chdir -R -T -U -r -t", folder="-D --chdir"),
    "doas": _Prefix("-u -C"),
    "env": _Prefix("-u --unset -C --chdir -S --split-string", folder="-C --chdir", code="-S --split-string"),
    "exec": _Prefix("-a"),
    "time": _Prefix("-f --format -o --output"),
    "nice": _Prefix("-n --adjustment"),
    "ionice": _Prefix("-c -n"),
    "stdbuf": _Prefix("-i -o -e"),
    "caffeinate": _Prefix("-t -w"),
    "strace": _Prefix("-e -o -p -s"),
    "ltrace": _Prefix("-e -o -p -s"),
    "run0": _Prefix("-u --user -g --group -D --chdir", folder="-D --chdir"),
    "gosu": _Prefix(skip=1),
    "su-exec": _Prefix(skip=1),
    "valgrind": _Prefix(),
    "entr": _Prefix(),
    "screen": _Prefix("-S -c -t"),
    "unshare": _Prefix(
        "-R --root -w --wd -S --setuid -G --setgid --map-user --map-users --map-group --map-groups "
        "--propagation --setgroups --monotonic --boottime",
        folder="-w --wd",
    ),
    "nsenter": _Prefix("-t --target -S --setuid -G --setgid"),
    "setpriv": _Prefix("--reuid --regid --groups --inh-caps --ambient-caps --bounding-set"),
    "numactl": _Prefix("-N --cpunodebind -m --membind -C --physcpubind -i --interleave"),
    "systemd-inhibit": _Prefix("--what --who --why --mode"),
    "xvfb-run": _Prefix("-s --server-args -n -e -f"),
    "sshpass": _Prefix("-p -f"),
    "systemd-run": _Prefix("-p --property -u --unit"),
    "cross-env": _Prefix(),
    "dotenv": _Prefix("-e -f -v"),
    "uvx": _UV,
}
# Tools that run a command only after certain words.
_RUNNERS: dict[str, tuple[tuple[str, ...], _Prefix]] = {
    "uv": (("run", "tool run"), _UV),
    "npm": (("exec", "x"), _NPX),
    "pnpm": (("exec", "dlx"), _PNPM),
    "yarn": (("exec", "dlx"), _Prefix("--cwd -p", folder="--cwd")),
    "bun": (("x",), _NPX),
    "bundle": (("exec",), _Prefix()),
    "direnv": (("exec",), _Prefix(skip=1)),
    "aws-vault": (("exec",), _Prefix(skip=1)),
    "pipx": (("run",), _Prefix("--spec --python")),
    "dotenvx": (("run",), _Prefix("-f -e")),
    **dict.fromkeys(("poetry", "pipenv", "pdm", "rye", "hatch", "pixi"), (("run",), _Prefix("-C -e"))),
    **dict.fromkeys(("conda", "mamba", "micromamba"), (("run",), _CONDA)),
    **dict.fromkeys(("rbenv", "pyenv", "asdf", "nodenv"), (("exec",), _Prefix())),
    **dict.fromkeys(
        ("doppler", "op", "infisical", "railway", "devbox"), (("run",), _Prefix("-p -c -e -s --env-file"))
    ),
}

_SSH_VALUED = "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
_DOCKER_VALUED = (
    "-H --host --context -f --file -p --project-name --profile --project-directory --env-file -e --env -u "
    "--user -w --workdir -v --volume --mount --name --network --net --entrypoint --platform --publish -l "
    "--label -m --memory --cpus --add-host --index --gpus --pull --restart --cap-add --hostname --tmpfs"
)
_KUBECTL_VALUED = "-n --namespace -c --container --context --kubeconfig"
_RTK_OWN = ("gain", "discover", "init", "config", "session", "env", "json", "lint", "log", "deps", "smart")


def shell(code: str) -> list[str]:
    return ["sh", "-c", code]


def unwrap(program: str, arguments: list[str]) -> Inner | None:
    inner = None
    if program in _PREFIXES:
        inner = _after_prefix(program, _PREFIXES[program], arguments)
    elif program in _RUNNERS:
        inner = _after_verb(program, arguments)
    elif program in _SPECIAL:
        inner = _SPECIAL[program](arguments)
    return inner if inner and inner.argv else None


def proved_commands(argv: list[str]) -> list[str]:
    """`metaygn prove --command CODE` runs the code, and not always in isolation."""
    if "prove" not in argv[:5] or not any(word.endswith(("metaygn", "metaygn_daemon")) for word in argv[:4]):
        return []
    return Options(argv[argv.index("prove") + 1 :], "--command").values("--command")


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _after_prefix(program: str, prefix: _Prefix, arguments: list[str]) -> Inner | None:
    options = Options(arguments, prefix.valued, in_order=True)
    if program == "command" and options.has("-v", "-V"):
        return None
    argv = options.operands[prefix.skip :]
    if program == "sudo" and not argv and options.has("-i", "-s"):
        argv = ["sh"]
    if code := options.value(*prefix.code.split()):
        argv = shell(" ".join([code, *argv]))
    start = next(
        (i for i, word in enumerate(argv) if word not in ("-", "--") and not is_assignment(word)), len(argv)
    )
    assignments, argv = tuple(filter(is_assignment, argv[:start])), argv[start:]
    if argv and prefix in (_NPX, _PNPM, _UV):
        argv[0] = argv[0][:1] + argv[0][1:].partition("@")[0]  # prisma@latest
        if prefix is _UV and options.has("-m", "--module"):
            argv = ["python", "-m", *argv]
        elif prefix is _UV and (argv[0].endswith(".py")):
            argv = ["python", *argv]
    return Inner(argv, options.value(*prefix.folder.split()), assignments=assignments)


def _after_verb(program: str, arguments: list[str]) -> Inner | None:
    verbs, prefix = _RUNNERS[program]
    rest = Options(arguments, prefix.valued, in_order=True).operands
    before = arguments[: len(arguments) - len(rest)]
    for verb in map(str.split, verbs):
        if rest[: len(verb)] == verb:
            return _after_prefix(program, prefix, before + rest[len(verb) :])
    return None


def _ssh(arguments: list[str]) -> Inner | None:
    after_host = Options(arguments, _SSH_VALUED, in_order=True).operands[1:]
    words = Options(after_host, _SSH_VALUED, in_order=True).operands
    return Inner(shell(" ".join(words)) if words else ["sh"], remote=True)


def _docker(arguments: list[str]) -> Inner | None:
    words = Options(arguments, _DOCKER_VALUED, in_order=True).operands
    composed = words[:1] == ["compose"]
    if composed or words[:1] == ["container"]:
        words = Options(words[1:], _DOCKER_VALUED, in_order=True).operands
    if words[:1] not in (["exec"], ["run"]):
        return None
    options = Options(words[1:], _DOCKER_VALUED, in_order=True)
    argv = options.values("--entrypoint") + options.operands[1:]
    if not argv or argv[0].startswith("-"):
        return None
    volumes = options.values("-v", "--volume") if words[0] == "run" and not composed else None
    return Inner(argv, options.value("-w", "--workdir"), True, volumes, tuple(options.values("-e", "--env")))


def _kubectl(arguments: list[str]) -> Inner | None:
    options = Options(arguments, _KUBECTL_VALUED)
    if options.operands[:1] not in (["exec"], ["rsh"], ["run"]):
        return None
    volumes: list[str] | None = [] if options.operands[0] == "run" else None
    return Inner(options.after_dashes or options.operands[2:], remote=True, volumes=volumes)


def _code_option(valued: str, *verbs: str) -> Callable[[list[str]], Inner | None]:
    """For `su -c CODE`, and for `fly ssh console -C CODE` and others that reach a machine after a verb."""

    def inner(arguments: list[str]) -> Inner | None:
        if verbs and not any(verb in arguments for verb in verbs):
            return None
        options = Options(arguments, valued)
        code = options.value(*valued.split())
        if code is None and verbs:
            code = " ".join(options.after_dashes or ())
        return Inner(shell(code) if code else options.after_dashes or ["sh"], remote=bool(verbs))

    return inner


def _after_dashes(*verbs: str) -> Callable[[list[str]], Inner | None]:
    """For `mise exec node@22 -- COMMAND` and `nix develop -c COMMAND`."""

    def inner(arguments: list[str]) -> Inner | None:
        if not any(verb in arguments[:3] for verb in verbs):
            return None
        start = next((i for i, word in enumerate(arguments, 1) if word in ("--", "-c", "--command")), None)
        argv = arguments[start:] if start else []
        return Inner(shell(argv[0]) if len(argv) == 1 and " " in argv[0] else argv)

    return inner


def _flock(arguments: list[str]) -> Inner:
    rest = Options(arguments, "-w --timeout -E", in_order=True).operands[1:]
    return Inner(["sh", *rest] if rest[:1] == ["-c"] else rest)


def _watch(arguments: list[str]) -> Inner:
    options = Options(arguments, "-n --interval -q --equexit -s --shotsdir", in_order=True)
    words = options.operands
    if options.has("-x", "--exec"):
        return Inner(words)
    # It joins the words again, so `watch sh -c 'a b'` loses its quotes. What was meant is judged too.
    readings = dict.fromkeys([" ".join(words), shlex.join(words)] if "-c" in words else [" ".join(words)])
    return Inner(shell("\n".join(readings)))


def _rtk(arguments: list[str]) -> Inner | None:
    """It shortens the output of the command that follows, and has a few commands of its own."""
    match Options(arguments, in_order=True).operands:
        case ["proxy" | "err" | "test" | "summary", *words]:
            return Inner(shell(words[0]) if len(words) == 1 else words)
        case ["read", *words]:
            return Inner(["cat", *Options(words, "-l --level -m --max-lines --tail-lines").operands])
        case [program, *words] if program not in _RTK_OWN:
            return Inner([program, *words])
    return None


def _hyperfine(arguments: list[str]) -> Inner:
    around = ("-p", "--prepare", "-s", "--setup", "-c", "--cleanup")
    options = Options(
        arguments, " ".join([*around, "-w --warmup -r --runs -n --export-json --export-markdown"])
    )
    return Inner(shell("\n".join([*options.values(*around), *options.operands])))


def _yadm(arguments: list[str]) -> Inner:
    """It is git, with the home folder for a checkout."""
    return Inner(["git", "--work-tree=~", *arguments])


def _wsl(arguments: list[str]) -> Inner | None:
    options = Options(arguments, "-d --distribution -u --user --cd --shell-type", in_order=True)
    if options.has("-e", "--exec"):
        return Inner(options.operands, options.value("--cd"))
    manages = any(name not in ("-d", "--distribution", "-u", "--user", "--cd") for name, _ in options.given)
    words = options.operands
    if manages or not words:
        return None
    is_code = len(words) == 1 or not any(" " in word for word in words)
    return Inner(shell(" ".join(words)) if is_code else words, options.value("--cd"))


def _heroku(arguments: list[str]) -> Inner | None:
    if arguments[:1] != ["run"]:
        return None
    words = Options(arguments[1:], "-a --app -r --remote -s --size", in_order=True).operands
    return Inner(shell(" ".join(words)), remote=True, volumes=[])


def _tmux(arguments: list[str]) -> Inner | None:
    verb, *words = Options(arguments, "-t -s -n -c -L -S -x -y").operands or [""]
    if verb in ("send-keys", "send"):
        return Inner(shell(" ".join(word for word in words if word not in ("Enter", "C-m"))))
    starts = verb in ("new", "new-session", "new-window", "split-window")
    return Inner(shell(" ".join(words))) if starts and words else None


def _git(arguments: list[str]) -> Inner | None:
    if "foreach" not in arguments or GitCall(arguments).verb != "submodule":
        return None
    words = Options(arguments[arguments.index("foreach") + 1 :], in_order=True).operands
    return Inner(shell(" ".join(words)))


def _ansible(arguments: list[str]) -> Inner | None:
    options = Options(arguments, "-m --module-name -a --args")
    runs_code = options.value("-m", "--module-name") in (None, "shell", "command", "raw")
    if not runs_code or options.has("-C", "--check"):
        return None
    return Inner(shell(options.value("-a", "--args") or ""), remote=True)


def _guest(arguments: list[str]) -> Inner | None:
    """`lxc exec NAME -- COMMAND` and the like."""
    return Inner(Options(arguments).after_dashes or [], remote=True) if arguments[:1] == ["exec"] else None


_SPECIAL: dict[str, Callable[[list[str]], Inner | None]] = {
    "ssh": _ssh,
    "git": _git,
    "ansible": _ansible,
    **dict.fromkeys(("lxc", "incus", "multipass"), _guest),
    "flock": _flock,
    "watch": _watch,
    "rtk": _rtk,
    "hyperfine": _hyperfine,
    "yadm": _yadm,
    "wsl": _wsl,
    "heroku": _heroku,
    "tmux": _tmux,
    "mise": _after_dashes("exec", "x"),
    "nix": _after_dashes("develop", "shell"),
    "nix-shell": _code_option("--run --command"),
    "gcloud": _code_option("--command", "ssh"),
    "vagrant": _code_option("-c --command", "ssh"),
    "docker-compose": lambda arguments: _docker(["compose", *arguments]),
    **dict.fromkeys(("docker", "podman", "nerdctl"), _docker),
    **dict.fromkeys(("kubectl", "oc"), _kubectl),
    **dict.fromkeys(("su", "sg", "runuser", "script"), _code_option("-c --command")),
    **dict.fromkeys(("fly", "flyctl"), _code_option("-C --command", "ssh")),
}
