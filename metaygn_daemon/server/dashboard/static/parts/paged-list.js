// A list that says where it stops, goes on when asked, and stays live however long it is.

import { parseAddress, remember } from "../address.js";
import { h, update } from "../dom.js";
import { number } from "../format.js";
import { action, button } from "./common.js";

const MOST_PER_REQUEST = 200;

/**
 * `load({cursor, limit})` gives {rows, next}, and `total` if it knows. The number of rows that are shown is
 * kept in the address, under `key`.
 */
export function pagedList(load, whenEmpty, { key = "show", step = 25 } = {}) {
  const [list, extent, outcome] = [h("ul.rows"), h("span.when"), h("div")];
  const more = button("Show more", action(outcome, showMore));
  const foot = h("p.actions", { hidden: true }, more, extent);
  let wanted = Math.max(step, Math.floor(parseAddress().query[key]) || 0);
  let latest;

  async function showMore() {
    wanted += step;
    remember({ [key]: wanted });
    await refresh();
  }

  async function refresh() {
    const round = (latest = {});
    const rows = [];
    let page;
    do {
      page = await load({ cursor: page?.next, limit: Math.min(MOST_PER_REQUEST, wanted - rows.length) });
      rows.push(...page.rows);
    } while (page.next != null && rows.length < wanted);
    if (round !== latest) return;
    update(list, rows.length ? rows : h("li", whenEmpty()));
    update(extent, `Showing ${page.total ? `${number(rows.length)} of ${number(page.total)}` : `the first ${number(rows.length)}`}.`);
    foot.hidden = page.next == null;
  }

  function shorten() {
    wanted = step;
    remember({ [key]: null });
  }

  return { node: h(".stack", list, foot, outcome), refresh, shorten };
}

/** For `load`, where all the items are at hand. */
export function pageOf(items, { cursor = 0, limit }, row) {
  const end = cursor + limit;
  return { rows: items.slice(cursor, end).map(row), next: end < items.length ? end : null, total: items.length };
}
