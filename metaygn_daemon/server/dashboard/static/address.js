// The address holds all that a view shows, and its history entry how far it was scrolled.

import { link } from "./api.js";

const MS_OF_REST = 100;

export function parseAddress() {
  const [, name = "", id = "", search] = location.hash.match(/^#\/([^/?]*)\/?([^?]*)\??(.*)$/) ?? [];
  const query = Object.fromEntries(new URLSearchParams(search));
  try {
    return { name, id: decodeURIComponent(id), query };
  } catch {
    return { name, id, query };
  }
}

/** Change part of the query without leaving the view. With `asStep`, Back undoes the change. */
export function remember(changes, { asStep = false } = {}) {
  const { name, id, query } = parseAddress();
  const address = link(name, id, { ...query, ...changes });
  if (asStep) history.pushState({ scroll: scrollY }, "", address);
  else history.replaceState(history.state, "", address);
}

/** `isSettled` says whether the page is the one that the address names. */
export function rememberScrolling(isSettled) {
  let timer;
  const note = () => isSettled() && history.replaceState({ scroll: scrollY }, "");
  history.scrollRestoration = "manual";
  addEventListener("click", note, { capture: true });
  addEventListener("scroll", () => {
    clearTimeout(timer);
    timer = setTimeout(note, MS_OF_REST);
  });
}
