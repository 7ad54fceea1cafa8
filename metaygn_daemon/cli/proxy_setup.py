"""Pointing Claude Code at the proxy and back again, and what `doctor` and `status` say about it."""

import os
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from metaygn_daemon.cli import api
from metaygn_daemon.clients.install.claude_code import ClaudeCode
from metaygn_daemon.clients.install.draft import Draft, table_in
from metaygn_daemon.model.errors import BadInputError, MetaygnError
from metaygn_daemon.model.settings.proxy import ProxySettings, is_base_url
from metaygn_daemon.model.text import counted
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.settings_file import load_settings

BASE_URL = "ANTHROPIC_BASE_URL"
WARNING = (
    "Unlike a hook, a proxy that is down stops the agent: it cannot reach its model until `metaygn start`. "
    "Taking the proxy away in mid-session can invalidate that session's thinking blocks, so finish "
    "sessions before `metaygn uninstall`. Claude Code also turns off Remote Control while it uses a proxy."
)
DOWN = "down, so agents that use it are stopped"
LOOPBACK = ("127.0.0.1", "localhost")
_BYPASS_LISTS = ("NO_PROXY", "no_proxy")
_OTHER_PROVIDERS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
_DEFAULT_UPSTREAM = ProxySettings().anthropic_upstream


def set_up(draft: Draft, claude: ClaudeCode) -> None:
    """A gateway that Claude Code uses now becomes the upstream."""
    proxy, path = load_settings(draft.home).proxy, claude.hooks_file
    variables = _variables(draft, claude)
    for name in _OTHER_PROVIDERS:
        if str(variables.get(name, "")).lower() in ("1", "true", "yes", "on"):
            raise BadInputError(
                f"{name} is set, so Claude Code would not use the proxy. Leave out `--proxy`."
            )
    with draft.json(_record_file(draft.home)) as record:
        files = record.setdefault("files", {})
        ours = {proxy.url, f"http://localhost:{proxy.port}", *(entry["url"] for entry in files.values())}
        gateway = str(variables.get(BASE_URL) or "").strip().rstrip("/")
        upstream = proxy.anthropic_upstream
        if gateway not in ours:
            chosen = "anthropic_upstream" not in record.get("settings", {})
            upstream = _upstream(gateway, upstream, chosen=chosen, shared=bool(files.keys() - {str(path)}))
        with claude.settings(draft) as settings:
            env = table_in(settings, "env", path)
            before = env.get(BASE_URL)
            if str(before).rstrip("/") in ours:
                before = files.get(str(path), {}).get("before")
            entry = files.setdefault(str(path), {})
            entry |= {"url": proxy.url, "before": before}
            env[BASE_URL] = proxy.url
            _bypass_for_loopback(env, entry, variables)
        with draft.toml(draft.home.settings_file) as config:
            for key, value in (("enabled", True), ("anthropic_upstream", upstream)):
                if getattr(proxy, key) != value:
                    table = config.setdefault("proxy", {})
                    record.setdefault("settings", {}).setdefault(key, table.get(key))
                    table[key] = value
    draft.notes += [f"With this, Claude Code reaches {upstream} through the proxy at {proxy.url}.", WARNING]


def mend(draft: Draft, claude: ClaudeCode) -> None:
    """An earlier version left loopback out of NO_PROXY. Does nothing where the proxy was not set up."""
    if not is_set_up(claude):
        return
    with draft.json(_record_file(draft.home)) as record, claude.settings(draft) as settings:
        entry, env = record["files"][str(claude.hooks_file)], settings.get("env")
        if isinstance(env, dict) and env.get(BASE_URL) == entry["url"]:
            _bypass_for_loopback(env, entry, _variables(draft, claude))


def mend_all(home: Home) -> list[Path]:
    """Mend every installation, and return the files that it changed."""
    draft = Draft(home)
    for name in _recorded_files(home):
        path = Path(name)
        mend(draft, ClaudeCode(home, path.parent.parent if path.name == "settings.local.json" else None))
    return [change.path for change in draft.apply() if change.path != _record_file(home)]


def require_port(home: Home) -> None:
    """Before any setting changes, or Claude Code would send its key to whatever listens there."""
    proxy = load_settings(home).proxy
    report = api.call(home, "GET", "/api/proxy") if api.find_daemon(home) else None
    if report and report["listening"] and report["url"] == proxy.url:
        return
    try:
        socket.create_server(("127.0.0.1", proxy.port)).close()
    except OSError:
        raise MetaygnError(
            f"the proxy cannot have port {proxy.port}. Free it, or set `proxy.port` in {home.settings_file}."
        ) from None


def put_back(draft: Draft, claude: ClaudeCode) -> None:
    """Does nothing where the proxy was not set up. The last one out puts config.toml back too."""
    if not is_set_up(claude):
        return
    with draft.json(_record_file(draft.home)) as record, claude.settings(draft) as settings:
        entry = record["files"].pop(str(claude.hooks_file))
        env = settings.get("env")
        if isinstance(env, dict) and env.get(BASE_URL) == entry["url"]:  # else the user has changed it since
            _restore(settings, "env", BASE_URL, entry["before"])
        for name, bypass in entry.get("bypass", {}).items():
            if isinstance(env, dict) and env.get(name) == bypass["written"]:
                _restore(settings, "env", name, bypass["before"])
    if not record["files"]:
        draft.write(_record_file(draft.home), None)
        with draft.toml(draft.home.settings_file) as config:
            for key, value in record.get("settings", {}).items():
                _restore(config, "proxy", key, value)
    draft.notes.append(
        "With this, Claude Code no longer goes through the proxy. Restart its open sessions; one whose "
        "context was pruned may lose its earlier thinking blocks."
    )


def is_set_up(claude: ClaudeCode) -> bool:
    return str(claude.hooks_file) in _recorded_files(claude.home)


def has_users(home: Home) -> bool:
    return bool(_recorded_files(home))


def problems(home: Home, report: dict[str, Any] | None) -> list[str]:
    """Each with its remedy. `report` is what GET /api/proxy says, or None while the daemon is down."""
    proxy = load_settings(home).proxy
    found = list(_wiring_problems(home, proxy))
    if not proxy.enabled:
        return found
    if report is None:
        return [*found, f"The proxy is {DOWN}. Run `metaygn start`."]
    if not report["enabled"] or report["url"] != proxy.url:
        found.append("The daemon predates the proxy's settings. Run `metaygn stop`, then `metaygn start`.")
    if report["problem"]:
        found.append(f"The proxy is not listening: {report['problem']}")
    if report["upstream_problem"]:
        found.append(
            f"The proxy's last request failed: {report['upstream_problem']}. "
            f"Check the network and the upstream in {home.settings_file}."
        )
    if faults := sum(report["faults"].values()):
        found.append(f"The proxy skipped {counted(faults, 'step')} that failed. See {home.log_file}.")
    return found


def status_lines(report: dict[str, Any]) -> list[str]:
    """Empty while the proxy is off."""
    if not report["enabled"]:
        return []
    if not report["listening"]:
        return [f"not listening: {report['problem']}"]
    totals, observing = report["totals"][report["mode"]], report["mode"] == "observe"
    edited, removed = ("would have edited", "would remove") if observing else ("edited", "removed")
    lines = [
        f"{report['url']}{', observing only' if observing else ''}: "
        f"{edited} {totals['edited_requests']:,} of {counted(totals['requests'], 'request')}"
    ]
    if totals["edited_requests"]:
        net, rebilled = totals["net_tokens_saved"], totals["cache_tokens_rebilled"]
        lines += [
            f"{removed} about {totals['tokens_removed']:,} of {totals['tokens_received']:,} tokens, against "
            f"{rebilled:,} cache tokens re-billed and {totals['tokens_added']:,} added",
            f"at cache prices, a net {'saving' if net >= 0 else 'cost'} of {abs(net):,} input tokens",
        ]
    if report["upstream_problem"]:
        lines.append(f"its last request failed: {report['upstream_problem']}")
    return lines


def _record_file(home: Home) -> Path:
    """What to put back."""
    return home.data / "proxy-setup.json"


def _recorded_files(home: Home) -> dict[str, Any]:
    with Draft(home).json(_record_file(home)) as record:
        return dict(record.get("files", {}))


def _variables(draft: Draft, claude: ClaudeCode) -> dict[str, Any]:
    """As Claude Code would see them: each of its settings files overrides the one before."""
    variables = dict(os.environ) | _env_in(draft, claude.user_folder() / "settings.json")
    if not claude.project:
        return variables
    shared_file = claude.folder / "settings.json"
    shared, local = _env_in(draft, shared_file), _env_in(draft, claude.hooks_file)
    if BASE_URL in shared and BASE_URL not in local:  # it would get the requests of every later project too
        raise BadInputError(
            f"{BASE_URL} in {shared_file} came with the project. To make it the proxy's upstream, "
            f"copy it to {claude.hooks_file} first."
        )
    return variables | shared | local


def _bypass_for_loopback(env: dict[str, Any], entry: dict[str, Any], variables: dict[str, Any]) -> None:
    """Or behind HTTPS_PROXY, Claude Code sends its requests for loopback there, with the key in clear text.

    What is set here hides the shell's own list, so that list is carried over.
    """
    hosts = [host for name in _BYPASS_LISTS for host in _hosts(variables.get(name))]
    wanted = "*" if "*" in hosts else ",".join(dict.fromkeys([*hosts, *LOOPBACK]))
    for name in _BYPASS_LISTS:
        if _lists_loopback(env.get(name)):
            continue
        entry.setdefault("bypass", {})[name] = {"before": env.get(name), "written": wanted}
        env[name] = wanted


def _hosts(bypass_list: object) -> list[str]:
    return str(bypass_list or "").replace(",", " ").split()


def _lists_loopback(bypass_list: object) -> bool:
    hosts = _hosts(bypass_list)
    return hosts == ["*"] or LOOPBACK[0] in hosts


def _env_in(draft: Draft, path: Path) -> dict[str, Any]:
    with draft.json(path) as settings:
        return table_in(dict(settings), "env", path)


def _upstream(gateway: str, current: str, *, chosen: bool, shared: bool) -> str:
    """`current` stays if it was `chosen` by the user, or is `shared` with another installation."""
    if gateway and not is_base_url(gateway):
        raise BadInputError(
            f"{BASE_URL} is not an http:// or https:// address without a password or query. "
            "Correct it, or leave out `--proxy`."
        )
    wanted = gateway or (current if chosen else _DEFAULT_UPSTREAM)
    if wanted.rstrip("/") == current.rstrip("/"):
        return current
    if shared or (chosen and current != _DEFAULT_UPSTREAM):
        raise BadInputError(
            f"Claude Code uses {wanted} here, but the proxy's one upstream is {current}. "
            f"Make {BASE_URL} and `proxy.anthropic_upstream` agree, or leave out `--proxy`."
        )
    return wanted


def _restore(settings: dict[str, Any], table: str, key: str, value: object) -> None:
    """None was absence. The table is looked up each time: tomlkit's view of dotted keys goes stale."""
    if key not in settings.get(table, ()):
        return
    if value is not None:
        settings[table][key] = value
    elif len(settings[table]) > 1:
        del settings[table][key]
    else:
        del settings[table]


def _wiring_problems(home: Home, proxy: ProxySettings) -> Iterator[str]:
    for name, entry in _recorded_files(home).items():
        if not os.path.exists(name):
            continue
        env = _env_in(Draft(home), Path(name))
        if env.get(BASE_URL) != entry["url"]:
            yield f"{BASE_URL} in {name} no longer names the proxy. Run `metaygn install --proxy`."
        elif not proxy.enabled or entry["url"] != proxy.url:
            yield (
                f"{name} sends Claude Code to {entry['url']}, where no proxy is set to listen. "
                "Run `metaygn install --proxy`, or `metaygn uninstall`."
            )
        elif not all(_lists_loopback(env.get(variable)) for variable in _BYPASS_LISTS):
            yield (
                f"NO_PROXY in {name} leaves out loopback, so behind HTTPS_PROXY your API key would go to "
                "that proxy in clear text. Run `metaygn start`."
            )
