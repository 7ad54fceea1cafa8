// Desktop notifications, for a person who asks for them.

import { link } from "../api.js";
import { projectName } from "../format.js";

const CHOICE = "notify";

let known; // by session: how it stood at the last look
let isElected = false;

const isOn = () => localStorage.getItem(CHOICE) === "on" && globalThis.Notification?.permission === "granted";

/** One tab notifies for all. It must follow the daemon even while it is hidden. */
export const isNotifying = () => isElected && isOn();

export function offerNotifications(toggle, { onChange, onRefusal }) {
  function show() {
    toggle.ariaPressed = String(isOn());
    onChange();
  }

  toggle.addEventListener("click", async () => {
    const wanted = !isOn();
    const isAllowed = wanted && (await globalThis.Notification?.requestPermission()) === "granted";
    localStorage.setItem(CHOICE, isAllowed ? "on" : "");
    if (wanted && !isAllowed) onRefusal();
    show();
  });
  addEventListener("storage", ({ key }) => key === CHOICE && show());
  toggle.ariaPressed = String(isOn());
  navigator.locks.request(CHOICE, () => {
    isElected = true;
    if (isOn()) onChange();
    return new Promise(() => {}); // held until the tab closes
  });
}

/** Of what is new since the last look. What the page found when it opened is no news. */
export function notify(sessions) {
  const gist = ({ standing }) => (standing.state === "waiting" ? standing.reason : standing.state);
  const news = known ? sessions.filter((session) => known.get(session.id) !== gist(session)) : [];
  known = new Map(sessions.map((session) => [session.id, gist(session)]));
  if (!isNotifying()) return;
  for (const session of news) {
    const { label, reason } = session.standing;
    const shown = new Notification(`${projectName(session)}: ${label}`, { body: reason, tag: session.id, renotify: true });
    shown.onclick = () => {
      focus();
      location.hash = link("sessions", session.id);
    };
  }
}
