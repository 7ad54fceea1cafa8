import json
import socket

import pytest
from msgspec import structs

from metaygn_daemon.cli import proxy_setup
from metaygn_daemon.clients.install.claude_code import ClaudeCode
from metaygn_daemon.clients.install.draft import Draft
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.proxy.dialects import Api
from metaygn_daemon.proxy.upstreams import Upstream
from metaygn_daemon.store.home import write_private
from metaygn_daemon.store.proxy_turns import Totals
from metaygn_daemon.store.settings_file import load_settings
from tests.support import metaygn

GATEWAY, PROXY = "https://gateway.example/llm", "http://127.0.0.1:28947"


@pytest.fixture
def claude(home):
    return ClaudeCode(home)


def run(change, claude):
    change(draft := Draft(claude.home), claude)
    return draft.apply()


def base_url(claude):
    return json.loads(claude.hooks_file.read_text()).get("env", {}).get("ANTHROPIC_BASE_URL")


def use_gateway(claude, url=GATEWAY):
    write_private(
        claude.hooks_file, json.dumps({"env": {"ANTHROPIC_BASE_URL": url, "A": "1"}}, indent=2).encode()
    )


@pytest.mark.parametrize(
    "config",
    [
        b"# Mine.\n[coach]\nenabled = false\n",
        b"[proxy]\nenabled = false  # not yet\n",
        b"proxy.mode = 'observe'\n",
    ],
)
def test_a_gateway_becomes_the_upstream_and_everything_is_put_back(home, claude, config):
    use_gateway(claude)
    write_private(home.settings_file, config)
    before = claude.hooks_file.read_bytes()
    run(proxy_setup.set_up, claude)
    proxy = load_settings(home).proxy
    assert (proxy.enabled, proxy.anthropic_upstream, base_url(claude)) == (True, GATEWAY, PROXY)
    assert run(proxy_setup.set_up, claude) == []
    run(proxy_setup.put_back, claude)
    assert (claude.hooks_file.read_bytes(), home.settings_file.read_bytes()) == (before, config)
    assert run(proxy_setup.put_back, claude) == []


def test_a_gateway_from_the_shell_is_not_left_in_the_settings(home, claude, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", GATEWAY + "/")
    run(proxy_setup.set_up, claude)
    assert load_settings(home).proxy.anthropic_upstream == GATEWAY
    run(proxy_setup.put_back, claude)
    assert json.loads(claude.hooks_file.read_text()) == {}


def test_a_new_port_is_noticed_and_does_not_make_the_proxy_its_own_upstream(home, claude):
    use_gateway(claude)
    run(proxy_setup.set_up, claude)
    home.settings_file.write_text(home.settings_file.read_text() + "port = 4000\n")
    assert "where no proxy is set to listen" in proxy_setup.problems(home, None)[0]
    run(proxy_setup.set_up, claude)
    assert (base_url(claude), load_settings(home).proxy.anthropic_upstream) == (
        "http://127.0.0.1:4000",
        GATEWAY,
    )
    assert proxy_setup.problems(home, None) == [
        "The proxy is down, so agents that use it are stopped. Run `metaygn start`."
    ]
    run(proxy_setup.put_back, claude)
    assert base_url(claude) == GATEWAY


def test_the_proxy_stays_on_until_its_last_user_leaves(home, claude, tmp_path):
    project = ClaudeCode(home, tmp_path)
    use_gateway(claude)
    for installer in (claude, project):
        run(proxy_setup.set_up, installer)
    run(proxy_setup.put_back, claude)
    assert (load_settings(home).proxy.enabled, load_settings(home).proxy.anthropic_upstream) == (
        True,
        GATEWAY,
    )
    run(proxy_setup.put_back, project)
    assert (load_settings(home).proxy.enabled, base_url(project)) == (False, None)


def test_one_gateways_key_is_never_sent_to_another(home, claude, tmp_path):
    run(proxy_setup.set_up, claude)
    use_gateway(project := ClaudeCode(home, tmp_path))
    with pytest.raises(BadInputError, match="one upstream"):
        run(proxy_setup.set_up, project)


def test_a_repository_cannot_choose_the_upstream(home, tmp_path):
    write_private(
        tmp_path / ".claude/settings.json", json.dumps({"env": {"ANTHROPIC_BASE_URL": GATEWAY}}).encode()
    )
    with pytest.raises(BadInputError, match="came with the project"):
        run(proxy_setup.set_up, ClaudeCode(home, tmp_path))


def test_an_address_that_the_user_has_since_changed_stays(home, claude):
    run(proxy_setup.set_up, claude)
    use_gateway(claude)
    assert "no longer names the proxy" in proxy_setup.problems(home, None)[0]
    run(proxy_setup.put_back, claude)
    assert base_url(claude) == GATEWAY


@pytest.mark.parametrize(
    ("name", "value"),
    [("CLAUDE_CODE_USE_BEDROCK", "1"), ("ANTHROPIC_BASE_URL", "https://me:hush@gateway.example")],
)
def test_what_the_proxy_cannot_serve_is_refused(claude, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(BadInputError, match=name) as refusal:
        run(proxy_setup.set_up, claude)
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(
    "url", ["localhost:8080", "ftp://a.example", "http://", "http://a.example:port", "http://a.example?k=1"]
)
def test_a_bad_upstream_names_its_key(home, url):
    write_private(home.settings_file, f"proxy.openai_upstream = '{url}'".encode())
    with pytest.raises(BadInputError, match="openai_upstream"):
        load_settings(home)


def test_the_networks_own_proxy_is_used_except_for_loopback(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://office.example:3128")
    monkeypatch.setenv("no_proxy", "inside.example")
    addresses = (GATEWAY, "https://inside.example", "https://localhost:1")
    assert [Upstream.at(Api.OPENAI, a, ()).through for a in addresses] == [
        "http://office.example:3128",
        None,
        None,
    ]


def test_claude_code_is_never_pointed_at_a_port_that_another_program_has(home, claude):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        write_private(home.settings_file, f"proxy.port = {port}\n".encode())
        done = metaygn("install", "claude-code", "--proxy")
    assert (done.returncode, claude.hooks_file.exists()) == (1, False)
    assert f"cannot have port {port}" in done.stderr


def test_status_says_when_agents_are_stopped_for_want_of_the_proxy(claude):
    assert "Proxy" not in metaygn("status").stdout
    run(proxy_setup.set_up, claude)
    assert "down, so agents that use it are stopped" in metaygn("status").stdout


def test_status_sets_what_was_removed_against_what_was_rebilled():
    totals = structs.asdict(Totals(40, 12, 900_000, 31_000, 1500, 4200, -1880))
    report = {
        "enabled": True,
        "listening": True,
        "url": PROXY,
        "mode": "observe",
        "upstream_problem": "https://gateway.example cannot be reached",
        "totals": {"observe": totals},
    }
    assert proxy_setup.status_lines(report) == [
        f"{PROXY}, observing only: would have edited 12 of 40 requests",
        "would remove about 31,000 of 900,000 tokens, against 4,200 cache tokens re-billed and 1,500 added",
        "at cache prices, a net cost of 1,880 input tokens",
        "its last request failed: https://gateway.example cannot be reached",
    ]
    assert proxy_setup.status_lines(report | {"enabled": False}) == []


def bypass_lists(claude):
    env = json.loads(claude.hooks_file.read_text())["env"]
    return env.get("NO_PROXY"), env.get("no_proxy")


@pytest.mark.parametrize(
    ("in_shell", "in_file", "wanted"),
    [
        (None, None, "127.0.0.1,localhost"),
        (".corp.example, localhost", None, ".corp.example,localhost,127.0.0.1"),
        (None, "wiki", "wiki,127.0.0.1,localhost"),
        ("*", None, "*"),
    ],
)
def test_loopback_joins_the_users_no_proxy_and_leaves_again(claude, monkeypatch, in_shell, in_file, wanted):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    if in_shell:
        monkeypatch.setenv("no_proxy", in_shell)
    before = json.dumps({"env": {"NO_PROXY": in_file} if in_file else {"A": "1"}}).encode()
    write_private(claude.hooks_file, before)

    run(proxy_setup.set_up, claude)
    assert bypass_lists(claude) == (wanted, wanted)
    run(proxy_setup.put_back, claude)
    assert claude.hooks_file.read_bytes() == before


def test_an_installation_that_left_loopback_out_is_a_fault_until_it_is_mended(home, claude, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr(proxy_setup, "_bypass_for_loopback", lambda *_: None)
        run(proxy_setup.set_up, claude)
    assert "clear text" in proxy_setup.problems(home, None)[0]

    assert proxy_setup.mend_all(home) == [claude.hooks_file]

    assert not any("clear text" in problem for problem in proxy_setup.problems(home, None))
    assert proxy_setup.mend_all(home) == []
    run(proxy_setup.put_back, claude)
    assert json.loads(claude.hooks_file.read_text()) == {}
