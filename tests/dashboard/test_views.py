"""Each view in a real browser. A script error or a request to another host fails any of these."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.dashboard import scenes
from tests.dashboard.browser import VIEWS, Tab, fact, section
from tests.support import metaygn

pytestmark = pytest.mark.e2e


@pytest.fixture
def busy(browser, busy_daemon):
    with Tab(browser, busy_daemon) as tab:
        yield tab


def test_every_view_has_a_link_and_says_what_to_do_when_it_is_empty(tab):
    advice = [
        "metaygn demo",
        "metaygn install",
        "would destroy work",
        "a check fails",
        "memory add",
        "withhold",
    ]
    page = tab.open()
    for view, text in zip(VIEWS, advice, strict=True):
        page.get_by_role("navigation", name="Views").get_by_text(view.title() or "Overview").click()
        expect(page).to_have_url(f"{tab.origin}/#/{view}")
        page.reload()
        expect(page.locator(".empty").first).to_contain_text(text)
    for address in ("nowhere", "sessions/nobody", "trajectories/nothing", "memory/404", "sessions/%E0%A4%A"):
        tab.open(address).reload()
        expect(page.locator("main")).to_contain_text("There is nothing at this address.")


def test_the_overview_says_how_each_agent_stands_the_most_urgent_first(busy):
    page = busy.open()
    expect(page.locator("h1")).to_have_text(
        "One agent is stuck, one waiting for you, one stopped without proof, "
        "one working and one done with proof."
    )
    expect(page.locator(".agent")).to_have_text(
        [
            re.compile(r"Stuck.*billing.*prorated refunds.*same way 3 times.*failed pytest -q"),
            re.compile(r"Waiting for you.*storefront.*Asks to run: git reset --hard.*passed pytest -q"),
            re.compile(r"Stopped, no proof.*importer.*since it changed importer/csv.py.*No check has run"),
            re.compile(r"Working.*search-api.*Running: mypy api.*passed, edited since pytest -q"),
            re.compile(r"Done with proof.*scheduler.*«pytest -q» passed on the present code"),
        ]
    )
    expect(page.locator(".figure")).to_contain_text(
        [
            "Stopped11 put to you",
            "Caught31 false claim, 1 hidden failure, 1 lock-in",
            "Recovered33 failures fixed",
            "Proven1 of 2",
            "Your fatigue now",
            "TokensUnknown",
            re.compile(r"Hook latency[\d.]+ ms"),
        ]
    )
    expect(page).to_have_title("(3) Overview · MetaYGN")
    # A tab that is left open must come to rest.
    assert page.evaluate("document.getAnimations().every((a) => a.effect.getTiming().iterations < Infinity)")


def test_a_session_has_its_story_its_arcs_and_the_reason_for_each_answer(busy):
    page = busy.open("sessions")
    page.get_by_role("link", name="scheduler").click()
    expect(page.locator(".event:visible summary > b")).to_have_text(
        [
            *("Turn ended", "Test passed", "Typecheck passed", "Edited", "Typecheck failed", "Edited"),
            *("Test passed", "Edited", "Claim refused", "Test failed", "Edited", "You asked"),
        ]
    )
    expect(page.locator(".diff .removed").last).to_have_text("-due = last + interval")
    expect(page.locator(".diff .added").last).to_have_text("+due = (last + interval).replace(fold=0)")
    expect(page.locator(".plot .arc.fixed")).to_have_count(2)
    session = busy.daemon.get("/api/sessions/verified")
    expect(page.locator(".lane-labels b")).to_have_text(
        ["0", *(f"{n:.2f}" for n in session["vector"].values())]
    )

    page.locator(".plot .column").nth(2).click()
    page.reload()  # the picked event is part of the address
    picked = page.locator(".event.picked")
    expect(picked.locator(".voice")).to_contain_text("Hidden failureExit status 0")
    expect(fact(picked, "Decision")).to_contain_text("Revise")
    expect(picked.locator(".stages li")).to_have_count(12)
    page.get_by_label("Show routine events too").check()
    expect(page.locator(".event:visible")).to_have_count(session["event_count"])


def test_a_stuck_session_has_an_open_arc_and_a_rising_counter(busy):
    page = busy.open("sessions/stuck")
    expect(page.locator(".plot .arc")).to_have_class("arc open")
    expect(page.locator(".lane-labels b").first).to_have_text("2")
    heights = re.findall(r"V([\d.]+)", page.locator(".lane.bad .line").get_attribute("d"))
    heights = [float(height) for height in heights]
    assert len(set(heights)) == 3
    assert heights == sorted(heights, reverse=True)


@pytest.mark.parametrize(
    ("command", "folder", "answer"),
    [
        ("git push --force", "", "Ask git.force-push"),
        ("rm -rf ~", ' "~/code/shop" ', "Deny fs.delete-system"),
        ("ls", "", "No objection."),
        ("ls", "code/shop", "The folder must be a full path"),
    ],
)
def test_the_command_tester(busy, command, folder, answer):
    page = busy.open("guard")
    page.get_by_label("In the folder").fill(folder)
    page.get_by_label("Command").fill(command)
    page.keyboard.press("Enter")
    expect(page.locator("form .notice")).to_contain_text(answer)


def test_a_stop_is_listed_by_its_rule_and_can_be_allowed_once(tab):
    agent = scenes.waiting(tab.daemon.hook)
    agent.propose("git push --force")
    page = tab.open("guard")
    expect(section(page, "Recent stops").locator("pre")).to_have_count(2)
    section(page, "By rule").get_by_role("link", name="git.discard").click()
    expect(section(page, "Stopped by").locator("pre")).to_have_text(["git reset --hard origin/main"])

    page.get_by_role("button", name="Allow once").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("[aria-busy]")).to_have_count(0)
    assert agent.propose("git reset --hard origin/main")
    page.get_by_role("button", name="Allow once").click()
    page.get_by_role("button", name="Allow it").click()
    expect(page.get_by_text("Allowed once, until")).to_be_visible()
    assert not agent.propose("git reset --hard origin/main")
    assert agent.propose("git reset --hard origin/main")


def test_trajectories_can_be_browsed_verified_and_downloaded(busy):
    page = busy.open("trajectories")
    page.get_by_role("button", name="Verify the log").click()
    expect(page.locator(".notice")).to_contain_text("The log is intact: 2 records")
    for name in ("rl2f", "sft", "kto", "dpo", "atif"):
        with page.expect_download() as started:
            page.get_by_role("link", name=f"{name} ↓").click()
        assert started.value.suggested_filename == f"metaygn-{name}.jsonl"
        lines = [json.loads(line) for line in Path(started.value.path()).read_text().splitlines()]
        assert lines or name == "dpo"  # no failure here had both a bad and a good revision
        if name == "rl2f":
            assert "OK: 2 records" in metaygn("verify", started.value.path()).stdout

    page.get_by_role("link", name="Abandoned").click()
    expect(page.locator(".empty")).to_contain_text("No signed episode matches.")
    page.go_back()
    page.get_by_role("link", name="assert 2 == 1").click()
    expect(section(page, "Round 1").locator(".step")).to_contain_text(
        ["test_spring_forward", "Hidden failure", "+due = last.astimezone(UTC) + interval"]
    )


def test_a_memory_can_be_found_read_edited_and_deleted(tab):
    refunds, *_ = scenes.remember(tab.daemon)
    page = tab.open("memory")
    expect(page.locator(".entry-title")).to_have_count(3)
    page.get_by_role("searchbox").fill("ROUND_HALF_EVEN")
    page.keyboard.press("Enter")
    expect(page.locator(".entry-title")).to_have_text(["Refunds are rounded half to even"])
    page.locator(".entry-title").click()
    expect(page.locator(".document")).to_contain_text("Never use float.")

    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Content").fill("Round once, at the end.")
    page.get_by_label("Tags").fill(" money ,, décimal, ")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".document")).to_have_text("Round once, at the end.")
    entry = tab.daemon.get(f"/api/memory/{refunds}?peek=true")
    assert (entry["content"], set(entry["tags"])) == ("Round once, at the end.", {"money", "décimal"})
    assert entry["reads"] == 0

    page.get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="Delete it").click()
    expect(page.locator(".entry-title")).to_have_count(2)
    assert tab.daemon.status_of("GET", f"/api/memory/{refunds}") == 404


def test_suggestions_can_be_decided_and_retention_is_only_previewed(tab):
    daemon = tab.daemon
    pairs = [scenes.remember(daemon, project)[1:] for project in ("/home/dev/one", "/home/dev/other")]
    old = daemon.post(
        "/api/memory", {"title": "Old proxy", "content": "Port 3128.", "created_at": "2020-01-02"}
    )
    page = tab.open("memory")
    expect(section(page, "Retention preview")).to_contain_text("1 entry would be archivedOld proxy")
    for (one, other), choice, links in zip(pairs, ("Accept", "Reject"), (True, False), strict=True):
        offer = page.locator("form", has=page.locator(f"a[href='#/memory/{one}']"))
        offer.get_by_role("button", name=choice).click()
        expect(offer).to_have_count(0)
        assert (other in daemon.get(f"/api/memory/{one}")["links"]) == links
    assert daemon.get(f"/api/memory/{old['id']}?peek=true")["zone"] == "active"


def percent(share):
    return int(share * 100 + 0.5)


def test_the_learning_view_shows_what_the_api_reports(tab):
    daemon = tab.daemon
    daemon.stop()
    daemon.home.settings_file.write_text("[memory]\nlessons = false\n[learning]\nwithhold_share = 0.5\n")
    daemon.start()
    page = tab.open("learning")
    expect(page.locator(".empty").first).to_contain_text("50% of episodes get no critique")
    scenes.experiment(daemon.hook)
    daemon.stop()  # which scores every policy that still awaits it
    daemon.start()
    report = daemon.get("/api/learning")
    page.reload()

    experiment = report["experiment"]
    effect, low, high = map(percent, (experiment["effect"], *experiment["interval"]))
    expect(page.locator(".figure")).to_have_text(
        f"+{effect} pointsin the share of failures cleared, between +{low} and +{high}."
    )
    rates = [
        experiment["coached"],
        experiment["withheld"],
        *(group["cleared"] for group in report["interventions"] + report["styles"]),
        *(group["next_check_passed"] for group in report["skills"]),
    ]
    expect(page.locator(".rate")).to_have_count(len(rates))
    for row, rate in zip(page.locator(".rate").all(), rates, strict=True):
        figure = "Too little data"
        if rate["interval"]:
            figure = "{}%{}% to {}%".format(*map(percent, (rate["rate"], *rate["interval"])))
        expect(row).to_contain_text(f"{rate['successes']} of {rate['count']}{figure}")
    expect(page.locator(".remark")).to_contain_text(f"Mean change in {report['skills'][0]['runs']} runs")

    population = report["population"]
    expect(fact(page, "Critique style")).to_have_text(population["default"]["style"])
    expect(fact(page, "Recovery brief after")).to_have_text("same failure ×3")
    expect(fact(page, "Fitness")).to_have_text(
        "{mean:.2f} over {count} sessions".format(**population["fitness"])
    )
    counts = [challenger["fitness"]["count"] for challenger in population["challengers"]]
    assert counts
    expect(section(page, "Variations on trial").locator("li")).to_contain_text(
        [f"over {count} session" if count else "no session yet" for count in counts]
    )


def test_the_keyboard_reaches_a_session_and_an_events_reasons(busy):
    page = busy.open()
    expect(page.locator(".agent")).to_have_count(5)
    for key in ("Tab", "Enter", "Tab"):  # to the skip link, past the masthead, to the first agent
        page.keyboard.press(key)
    expect(page.locator(".agent").first).to_be_focused()
    expect(page.locator(":focus")).to_have_css("outline-style", "solid")
    page.keyboard.press("Enter")
    expect(page.locator(".event")).not_to_have_count(0)
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".explanation")).to_contain_text("Revise: the agent was coached")


def test_the_theme_follows_the_system_until_one_is_chosen(busy):
    page, light, dark = busy.open(), "rgb(247, 245, 240)", "rgb(20, 23, 26)"
    expect(page.locator("body")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_nothing_is_wider_than_a_small_phone(browser, busy_daemon):
    record = busy_daemon.get("/api/trajectories")["trajectories"][0]["id"]
    signs = {
        "": ".figure",
        "sessions/stuck": ".event",
        f"trajectories/{record}": ".step",
        "learning": ".rate",
    }
    signs |= {"sessions": ".session-row", "guard": ".rule", "trajectories": ".episode", "memory": ".empty"}
    with Tab(browser, busy_daemon, viewport={"width": 320, "height": 640}) as tab:
        for address, drawn in signs.items():
            page = tab.open(address)
            expect(page.locator(drawn).first).to_be_attached()
            assert page.locator("html").evaluate("root => root.scrollWidth") <= 320, address
        expect(page.get_by_role("link", name="Learning")).to_be_in_viewport(ratio=1)
