"""All that users' programs may rely on, one item a line.

python -m tests.compat.surface adds what is new to surface.txt. Nothing is ever taken out of that file.
"""

import asyncio
import tempfile
from pathlib import Path

import click
import msgspec

from metaygn_daemon.cli.main import cli
from metaygn_daemon.guard.catalogue import built_in_rules
from metaygn_daemon.memory.mcp_server import build_server
from metaygn_daemon.model.settings import Settings
from metaygn_daemon.server.app import build_app
from metaygn_daemon.store.database import open_scratch_database
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.recovery import Storage

SNAPSHOT = Path(__file__).with_name("surface.txt")
OF_THE_DASHBOARD = ("/api/dashboard/", "/static")  # they serve the page of their own version


def contexts(command=cli, name="metaygn", parent=None):
    # With the command's own settings, since click keeps the help option that the first context made.
    settings = command.context_settings | {"terminal_width": 100, "max_content_width": 100}
    context = click.Context(command, parent, name, **settings)
    yield context
    for inner in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from contexts(command.get_command(context, inner), inner, context)


def commands():
    for context in contexts():
        path = " ".join(reversed([*_names(context)]))
        yield f"command {path}"
        arguments = [param for param in context.command.params if isinstance(param, click.Argument)]
        yield from (f"argument {path} {place}" for place in range(1, len(arguments) + 1))
        for option in (param for param in context.command.params if isinstance(param, click.Option)):
            for flag in (*option.opts, *option.secondary_opts):
                yield f"flag {path} {flag}{'' if option.is_flag else ' VALUE'}"
            for choice in getattr(option.type, "choices", ()):
                yield f"choice {path} {option.opts[-1]} {choice}"


def _names(context):
    while context:
        yield context.info_name
        context = context.parent


def routes():
    with tempfile.TemporaryDirectory() as folder:
        app = build_app(Home.at(Path(folder)), Settings(), Storage(open_scratch_database()), 1)
    for route in app.router.routes():
        if route.method != "HEAD" and not route.resource.canonical.startswith(OF_THE_DASHBOARD):
            yield f"route {route.resource.canonical} {route.method}"


def tools():
    for tool in asyncio.run(build_server(None, "").list_tools()):
        yield f"tool {tool.name}"
        yield from (f"tool {tool.name} {name}" for name in tool.input_schema["properties"])


def present():
    tables = msgspec.to_builtins(Settings())
    settings = (f"setting {table}.{key}" for table, keys in tables.items() for key in keys)
    return {*commands(), *routes(), *tools(), *settings, *(f"rule {rule}" for rule in built_in_rules())}


def promised():
    """Each release keeps its own list, so an item that is taken out of surface.txt is still missed."""
    lists = [SNAPSHOT, *SNAPSHOT.parent.glob("fixtures/*/surface.txt")]
    return {item for path in lists for item in path.read_text().splitlines()}


def as_text(items):
    return "".join(f"{item}\n" for item in sorted(items))


if __name__ == "__main__":
    SNAPSHOT.write_text(as_text(promised() | present()))
