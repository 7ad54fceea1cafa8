"""The entry point. A command's module is imported only when it runs, so that the program starts quickly."""

import importlib
import os
import sys
from pathlib import Path

import click
from click.shell_completion import CompletionItem

from metaygn_daemon import __version__
from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.model.text import plain

_MODULES = {
    path.stem.replace("_", "-"): path for path in Path(__file__).with_name("commands").glob("[a-z]*.py")
}

# A command that is not named here is listed last.
_SECTIONS = {
    "Set up": "up demo install uninstall doctor config service",
    "The daemon": "start stop status serve",
    "Sessions": "dashboard sessions show review prove undo replay lessons effects policy",
    "The guard": "check rules allow-once",
    "Signed trajectories": "export verify key erase",
    "Memory and storage": "memory team backup restore forget",
}


def _summary(name: str) -> str:
    with _MODULES[name].open(encoding="utf-8") as module:
        return module.readline().strip('"\n')


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f"metaygn_daemon.cli.commands.{_MODULES[cmd_name].stem}")
        command: click.Command = module.command
        command.name, command.help = cmd_name, module.__doc__
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Click suggests only the commands that are already imported."""
        if args[0] not in _MODULES and not ctx.resilient_parsing:
            from difflib import get_close_matches

            for nearest in get_close_matches(args[0], _MODULES, n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {nearest!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = {title: names.split() for title, names in _SECTIONS.items()}
        sections["Other"] = sorted(set(_MODULES).difference(*sections.values()))
        width = max(map(len, _MODULES))
        for title, names in sections.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), _summary(name)) for name in names])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [name for name in self.list_commands(ctx) if name.startswith(incomplete)]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [CompletionItem(name, help=_summary(name)) for name in names] + options


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="metaygn")
def cli() -> None:
    """Keep AI coding agents honest. Start with `metaygn up`."""


def main() -> None:
    try:
        cli(prog_name="metaygn")
    except MetaygnError as error:
        sys.exit(f"metaygn: {plain(str(error))}")
    except OSError as error:
        where = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes) else ""
        sys.exit(f"metaygn: {plain(where)}{error.strerror or error}")
    except Exception as error:
        sys.exit(f"metaygn: unexpected {type(error).__name__}. {_save_crash_report()}")


def _save_crash_report() -> str:
    import traceback

    from metaygn_daemon.privacy.redact import redact
    from metaygn_daemon.store.home import Home, write_private

    report = (
        f"metaygn {__version__}, Python {sys.version} on {sys.platform}\n{redact(traceback.format_exc())}"
    )
    path = Home.locate().log_file.with_name("crash.log")
    try:
        write_private(path, report.encode(errors="replace"))
    except OSError:
        return f"This is a bug; please report it:\n{plain(report)}"
    return f"This is a bug; please report it with {path}"
