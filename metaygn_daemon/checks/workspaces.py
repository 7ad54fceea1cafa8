"""One package of a workspace, whether it is chosen by `--filter web` or by `cd apps/web`."""

import posixpath
from collections.abc import Iterable

from msgspec.structs import replace

from metaygn_daemon.checks.arguments import PACKAGE
from metaygn_daemon.checks.invocation import VIA
from metaygn_daemon.model.checks import Scope


def within_package(earlier: Scope, later: Scope, edited: Iterable[str]) -> Scope:
    """A whole workspace's run, taken as a run of the one package that was then edited and run by itself."""
    if earlier.targets or earlier.filters or VIA not in earlier.runner:
        return earlier
    package = _selected_package(later) or posixpath.basename(later.folder.removeprefix(earlier.folder))
    if package and any(package in path.split("/")[:-1] for path in edited):
        return replace(earlier, folder=later.folder, filters=_selectors(later))
    return earlier


def in_terms_of(later: Scope, earlier: Scope) -> Scope:
    """`earlier`, with its package chosen the way that `later` chooses it, if it is the same package."""
    if not (_selected_package(later) or _selected_package(earlier)):
        return earlier
    if _package(later) != _package(earlier):
        return earlier
    others = tuple(each for each in earlier.filters if not each.startswith(PACKAGE))
    return replace(earlier, folder=later.folder, filters=others + _selectors(later))


def _package(scope: Scope) -> str:
    return _selected_package(scope) or posixpath.basename(scope.folder)


def _selectors(scope: Scope) -> tuple[str, ...]:
    return tuple(each for each in scope.filters if each.startswith(PACKAGE))


def _selected_package(scope: Scope) -> str:
    """Of `--filter @shop/web`, the name that its folder is likely to have."""
    selectors = _selectors(scope)
    if len(selectors) != 1:
        return ""
    return posixpath.basename(selectors[0].removeprefix(PACKAGE))
