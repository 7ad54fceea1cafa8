// Small pieces that several views share.

import { h, update } from "../dom.js";

/** Our own sentences, in which `backticks` mark commands and «guillemets» what others wrote. */
export function prose(text) {
  return text.split(/(`[^`]*`|«[^»]*»)/).map((piece, index) => (index % 2 ? h("code", piece.slice(1, -1)) : piece));
}

export const notice = (tone, ...content) => h(`p.notice.${tone}`, ...content);
export const tag = (tone, text) => h(`span.tag.${tone}`, text);
export const failure = (error) => notice("bad", prose(error.message));
export const originTags = ({ demo, replayed }) => (demo ? tag("calm", "Demo") : replayed && tag("calm", "Replayed"));

export function pageHead(title, lead) {
  return h("header.page-head", h("h1", title), lead && h("p.lead", prose(lead)));
}

export function section(title, aside, ...content) {
  return h("section", h(".section-head", h("h2", title), aside), ...content);
}

export function empty(title, advice, ...more) {
  return h(".empty", h("p.empty-title", title), advice && h("p", prose(advice)), ...more);
}

/** Pairs of a name and a value. Those with no value are left out. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value || value === 0);
  return h("dl.facts", known.map(([name, value]) => h("div", h("dt", name), h("dd", value))));
}

/** Links of which one is current. Each choice is [label, href, isCurrent]. */
export function choices(label, options) {
  const links = options.map(([text, href, current]) => h("a", { href, "aria-current": current && "true" }, text));
  return h("nav.choices", { "aria-label": label }, links);
}

export function field(label, control) {
  return h("label.field", h("span", label), control);
}

/** A listener that runs `work` once at a time, and shows in `outlet` what it returns or why it failed. */
export function action(outlet, work) {
  let running = false;
  outlet.ariaLive = "polite";
  return async (event) => {
    event?.preventDefault();
    if (running) return;
    running = true;
    outlet.ariaBusy = "true";
    try {
      update(outlet, await work(event));
    } catch (error) {
      update(outlet, failure(error));
      outlet.scrollIntoView({ block: "nearest" });
    }
    running = false;
    outlet.ariaBusy = null;
  };
}

export function button(label, onclick, style = "") {
  return h(`button.${style}`, { type: "button", onclick }, label);
}
