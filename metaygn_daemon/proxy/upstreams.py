"""The two places that requests can go. Nothing in a request can change the host."""

import ipaddress
import urllib.request
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

from yarl import URL

from metaygn_daemon.model.errors import MetaygnError
from metaygn_daemon.proxy.dialects import Api

MESSAGES, COUNT_TOKENS, CHAT_COMPLETIONS = "/v1/messages", "/v1/messages/count_tokens", "/chat/completions"
_ANTHROPIC_HEADERS = ("anthropic-", "x-api-key", "x-claude-code-")


@dataclass(frozen=True)
class Upstream:
    api: Api
    base: URL
    through: str | None  # the network's own proxy, from HTTPS_PROXY and its kin

    @classmethod
    def at(cls, api: Api, address: str, own_ports: Collection[int | None]) -> Self:
        base = URL(address)
        host = base.host or ""
        if not _is_local(host):
            return cls(api, base, network_proxy(base))
        if base.port in own_ports:
            raise MetaygnError(
                f"`proxy.{api}_upstream` points at MetaYGN itself. Set it to the model API's address."
            )
        return cls(api, base, None)

    def url(self, target: str) -> URL:
        """`target` is the path and query as they were sent. An OpenAI base URL includes its own version."""
        prefix = self.base.raw_path.rstrip("/")
        if self.api is Api.OPENAI and prefix and target.startswith("/v1/"):
            target = target.removeprefix("/v1")
        return URL(f"{self.base.origin()}{prefix}{target}", encoded=True)


def api_of(method: str, path: str, headers: Mapping[str, str]) -> Api:
    """On paths that both APIs have, any sign of Anthropic decides, lest one's key go to the other."""
    if path.endswith(CHAT_COMPLETIONS):
        return Api.OPENAI
    signs = (
        path.startswith(MESSAGES),
        any(name.lower().startswith(_ANTHROPIC_HEADERS) for name in headers),
        "sk-ant-" in headers.get("Authorization", ""),
        headers.get("User-Agent", "").lower().startswith(("claude", "anthropic")),
        method == "HEAD" and "Authorization" not in headers,  # Claude Code's probe at start
    )
    return Api.ANTHROPIC if any(signs) else Api.OPENAI


def network_proxy(url: URL) -> str | None:
    """The one that HTTPS_PROXY and its kin name for this address. None for this machine."""
    host = url.host or ""
    if _is_local(host) or urllib.request.proxy_bypass(host):
        return None
    return urllib.request.getproxies().get(url.scheme)


def _is_local(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
