"""Signing in, and what a browser is kept from doing."""

import http.server
import threading
from urllib.parse import quote

import pytest
from playwright.sync_api import Error, expect

from tests.agent import Agent
from tests.dashboard.browser import Tab, launch_link
from tests.support import eventually, metaygn

pytestmark = pytest.mark.e2e

MARKUP = '<img src=/planted onerror="document.title=1"><b id=planted>{x}</b></script>&amp;'


@pytest.fixture
def neighbour():
    """Another program on this machine, such as a project's development server."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.paths.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.url = [], f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def test_the_commands_link_signs_in_one_browser_and_has_then_expired(tab, browser):
    link, page = metaygn("dashboard").stdout.strip(), tab.page
    page.goto(link)
    expect(page.locator("h1")).to_have_text("No agent is at work.")
    expect(page).to_have_url(f"{tab.origin}/")
    (cookie,) = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Strict")
    assert page.evaluate("document.cookie") == ""
    assert page.goto(link).status == 200  # in the same browser, a second click does no harm

    with Tab(browser, tab.daemon) as stranger:
        for address, headline in (
            (link, "This link has expired."),
            (tab.origin, "This browser is not signed in."),
        ):
            assert stranger.page.goto(address).status == 401
            expect(stranger.page.locator("h1")).to_have_text(headline)
            expect(stranger.page.locator("pre")).to_have_text("metaygn dashboard")
        assert not stranger.page.context.cookies()

    page.context.clear_cookies()
    page.get_by_role("link", name="Guard").click()
    expect(page.get_by_role("alert")).to_contain_text("signed out. Run metaygn dashboard")


def test_markup_stays_text_in_every_view(tab):
    daemon, session = tab.daemon, f"a/{MARKUP}?#"
    agent = Agent(daemon.hook, session, "/home/dev/<b id=planted>", model=MARKUP)
    agent.prompt(f"Fix {MARKUP}")
    agent.propose(f"git reset --hard # {MARKUP}")
    agent.test()
    agent.edit()
    agent.test("test_add", error=MARKUP)
    agent.edit(new=MARKUP)
    agent.test()
    agent.stop(f"Done: {MARKUP}")
    entry = daemon.post("/api/memory", {"title": MARKUP, "content": MARKUP, "context": MARKUP})["id"]
    records = eventually(lambda: daemon.get("/api/trajectories?outcome=fixed")["trajectories"])

    places = {
        "": [".agent .goal"],
        "sessions": [".found"],
        "sessions?q=planted": [".found"],
        f"sessions/{quote(session, safe='')}": [
            "h1",
            ".review .diff",
            ".prompt.said",
            ".subject",
            ".failures",
            ".added",
        ],
        "guard": ["pre"],
        f"guard?rule={quote(MARKUP)}": ["h2"],
        "trajectories": [".episode"],
        f"trajectories/{records[0]['id']}": ["h1", ".failures", ".added"],
        "memory": [".entry-title", ".lesson"],
        "memory?q=planted": ["a.row .soft"],
        f"memory/{entry}": ["h1", ".document"],
        "learning": [".rate"],
    }
    for address, selectors in places.items():
        page = tab.open(address)
        for selector in selectors:
            expect(page.locator(selector, has_text=MARKUP).first).to_be_visible()
        expect(page.locator("#planted, main img")).to_have_count(0)


def test_characters_that_would_disguise_a_command_are_shown_as_marks(tab):
    tab.daemon.post("/api/memory", {"title": "Run ls \u202e txt.exe", "content": "Text."})
    expect(tab.open("memory").locator(".entry-title")).not_to_contain_text("\u202e")
    expect(tab.page.locator(".entry-title")).to_contain_text("txt.exe")


def test_the_policy_refuses_markup_inline_scripts_and_other_hosts(browser, busy_daemon, neighbour):
    with browser.new_context() as profile:
        page = profile.new_page()
        page.goto(launch_link(busy_daemon))
        for script, refusal in (
            ("document.body.innerHTML = '<b>'", "TrustedHTML"),
            ("document.createElement('script').text = '1'", "TrustedScript"),
            (f"fetch('{neighbour.url}', {{mode: 'no-cors'}})", "Failed to fetch"),
            (f"Object.assign(new Image(), {{src: '{neighbour.url}'}}).decode()", "cannot be decoded"),
        ):
            with pytest.raises(Error, match=refusal):
                page.evaluate(script)
    assert not neighbour.paths


def test_a_page_on_another_port_gets_nothing_though_the_browser_sends_the_cookie(
    browser, busy_daemon, neighbour
):
    sessions = f"http://127.0.0.1:{busy_daemon.port}/api/sessions"
    with browser.new_context() as profile:
        page = profile.new_page()
        page.goto(launch_link(busy_daemon))
        page.goto(neighbour.url)
        with page.expect_response(sessions) as answer:
            page.evaluate("url => { location = url }", sessions)
        assert "metaygn_" in answer.value.request.all_headers()["cookie"]
        assert answer.value.status == 403
