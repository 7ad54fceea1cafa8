// The tab's title and icon say how many agents need a person, so that a tab in the background is of use.

import { notify } from "./notifications.js";

let title = "";
let waiting = 0;

/** A view that has been left meanwhile, and gives its node, changes nothing. */
export function setTitle(text, node = document.body) {
  if (!node.isConnected) return;
  title = text;
  document.title = `${waiting ? `(${waiting}) ` : ""}${title} · MetaYGN`;
}

export function attention({ needs_you: sessions }) {
  const count = sessions.length;
  notify(sessions);
  if (count === waiting) return;
  waiting = count;
  document.querySelector("link[rel=icon]").href = `/static/${count ? "icon-attention" : "icon"}.svg`;
  setTitle(title);
}
