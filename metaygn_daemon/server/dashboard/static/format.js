// Numbers, times and names, in words.

const CLIENTS = { "claude-code": "Claude Code", codex: "Codex", gemini: "Gemini CLI", copilot: "Copilot CLI", opencode: "OpenCode" };
const UNITS = [["d", 86400], ["h", 3600], ["min", 60]];
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const clientName = (client) => CLIENTS[client] ?? client;
export const compact = (value) => COMPACT.format(value);
export const number = (value) => value.toLocaleString("en");
export const percent = (share) => `${Math.round(share * 100)}%`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
export const joined = (...parts) => parts.filter(Boolean).join(" · ");

export function projectName({ project, demo }) {
  return demo ? "Demo project" : project?.split("/").findLast(Boolean) ?? "Unknown project";
}

/** A moment is in Unix seconds, or in ISO 8601. */
function dateOf(moment) {
  return new Date(typeof moment === "number" ? moment * 1000 : moment);
}

export function duration(seconds) {
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["s", 1];
  return `${Math.floor(seconds / size)} ${unit}`;
}

export function ago(moment) {
  if (moment == null) return "time unknown";
  const seconds = (Date.now() - dateOf(moment)) / 1000;
  return seconds < 60 ? "just now" : `${duration(seconds)} ago`;
}

export function clock(moment) {
  return moment == null ? "" : dateOf(moment).toLocaleTimeString("en-GB");
}

export function dayAndTime(moment) {
  return moment == null ? "No date" : dateOf(moment).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
}

export function day(moment) {
  return moment == null ? "" : dateOf(moment).toLocaleDateString("en-GB", { dateStyle: "medium" });
}
