// Routing, and keeping the open view fresh.
//
// A view is a function of {id, query} that returns {title, node, refresh, follows}. `refresh` loads and draws.
// `follows`, given the ids of changed sessions, says whether to do so again; a view without it is loaded once.

import { parseAddress, rememberScrolling } from "./address.js";
import { ApiError, finishSigningIn, get } from "./api.js";
import { h, update } from "./dom.js";
import { listen } from "./feed.js";
import { attention, setTitle } from "./parts/attention.js";
import { button, empty, notice, prose } from "./parts/common.js";
import { openDialog } from "./parts/dialog.js";
import { isNotifying, offerNotifications } from "./parts/notifications.js";
import { guard } from "./views/guard.js";
import { learning } from "./views/learning.js";
import { memory } from "./views/memory.js";
import { memoryEntry } from "./views/memory-entry.js";
import { overview } from "./views/overview.js";
import { session } from "./views/session.js";
import { sessions } from "./views/sessions.js";
import { trajectories } from "./views/trajectories.js";
import { trajectory } from "./views/trajectory.js";

const VIEWS = new Map([
  ["", [overview]],
  ["sessions", [sessions, session]],
  ["guard", [guard]],
  ["trajectories", [trajectories, trajectory]],
  ["memory", [memory, memoryEntry]],
  ["learning", [learning]],
]);
const TICK_MS = 20_000; // ages grow, and tokens and signatures arrive after the event that caused them
const PAUSE_MS = 500;

const main = document.querySelector("main");
const trouble = document.getElementById("trouble");
const connection = document.getElementById("connection");
let view;
let lookingAround;

function missing(message) {
  const node = empty("There is nothing at this address.", message, h("a", { href: "#/" }, "Go to the overview"));
  return { title: "Not found", node, refresh() {} };
}

function mount(next) {
  view = next;
  show();
  refresh(view);
}

function show() {
  main.replaceChildren(view.node);
  setTitle(view.title);
}

/** A change within a view, such as of its period, is drawn out of sight and then takes the old one's place. */
function navigate(event) {
  const { name, id, query } = parseAddress();
  for (const tab of document.querySelectorAll(".masthead nav a")) {
    tab.ariaCurrent = tab.hash === `#/${name}` ? "page" : null;
  }
  const place = JSON.stringify([name, id]);
  const isSamePlace = view?.place === place && !query.event;
  const scroll = history.state?.scroll ?? (isSamePlace ? scrollY : null);
  view = Object.assign((VIEWS.get(name)?.[id ? 1 : 0] ?? (() => missing()))({ id, query }), { place, scroll, arriving: true });
  if (!isSamePlace) {
    show();
    scrollTo(0, 0);
    if (event) main.focus({ preventScroll: true });
  }
  refresh(view);
  if (view.leadsToReviews) get("/api/dashboard/ready").catch(report);
}

function arrive() {
  if (!view.node.isConnected) {
    const focused = document.activeElement.textContent;
    show();
    const twin = [...main.querySelectorAll("[aria-current]")].find((each) => each.textContent === focused);
    (twin ?? main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  }
  if (view.scroll != null) scrollTo(0, view.scroll);
  view.arriving = false;
}

/** One at a time for each view. News that arrives meanwhile is folded into a single further round. */
async function refresh(target) {
  target.stale = true;
  if (target.loading) return;
  target.loading = true;
  while (target.stale && target === view) {
    target.stale = false;
    try {
      await target.refresh();
      target.drawn = true;
      update(trouble);
    } catch (error) {
      if (target !== view) break;
      if (error.status === 404) mount(missing(error.message));
      else report(error);
    }
    if (target === view && target.arriving) arrive();
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  target.loading = false;
}

function report(error) {
  const expected = error instanceof ApiError;
  if (!expected) reportError(error);
  update(trouble, notice("bad", prose(expected ? error.message : `This view could not be drawn: ${error}`)));
}

function onChange(changed) {
  const isDue = view.follows?.(changed) || (!view.drawn && !view.loading);
  if (isDue && !document.hidden) refresh(view);
  if (document.hidden || !view.setsAttention) lookAround();
}

/** For the tab's title and for notifications. News that comes meanwhile is folded into one further look. */
function lookAround() {
  lookingAround ??= setTimeout(() => {
    lookingAround = null;
    get("/api/dashboard/attention").then(attention, report);
  }, PAUSE_MS);
}

function onConnection(live) {
  connection.className = live ? "good" : "bad";
  update(connection, live ? "Live" : "Reconnecting");
  if (live) update(trouble);
  else get("/api/status").catch(report); // a failed feed does not say why it failed
}

function onRefusal() {
  const advice = h("p.soft", "Allow them for this address in the browser's site settings, and try again.");
  const dialog = openDialog("This browser blocks notifications.", advice, h("p.actions", button("Close", () => dialog.close())));
}

finishSigningIn();
document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", navigate);
navigate();
rememberScrolling(() => !view.arriving);
const reconnect = listen({ onChange, onConnection, staysWhenHidden: isNotifying });
offerNotifications(document.getElementById("notify"), { onChange: () => document.hidden && reconnect(), onRefusal });
setInterval(() => onChange(null), TICK_MS);
