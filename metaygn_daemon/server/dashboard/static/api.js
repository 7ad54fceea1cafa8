// Calling the daemon, and links within the page.

export class ApiError extends Error {
  /** The status is 0 where the daemon could not be reached. */
  constructor(status, message) {
    super(message[0].toUpperCase() + message.slice(1));
    this.status = status;
  }
}

export function withQuery(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export function link(view, id, query) {
  return withQuery(`#/${view}${id ? `/${encodeURIComponent(id)}` : ""}`, query);
}

export function get(path, query) {
  return call(withQuery(path, query));
}

export function send(method, path, body) {
  const headers = { "Content-Type": "application/json", "X-MetaYGN-Key": localStorage.getItem("write-key") ?? "" };
  return call(path, { method, headers, body: JSON.stringify(body) });
}

/** The launch link's page carries the key for writes. Keep it, and take the spent code out of the address. */
export function finishSigningIn() {
  const carrier = document.querySelector("meta[name=write-key]");
  if (carrier.content) localStorage.setItem("write-key", carrier.content);
  carrier.remove();
  history.replaceState(history.state, "", `/${location.hash}`);
}

async function call(url, options) {
  let response, answer;
  try {
    response = await fetch(url, { cache: "no-store", ...options });
    answer = await response.json();
  } catch {
    throw new ApiError(0, "The daemon is not answering. Start it with `metaygn start`, and this page will catch up.");
  }
  if (response.status === 401) throw new ApiError(401, "This browser is signed out. Run `metaygn dashboard`.");
  if (!response.ok) throw new ApiError(response.status, answer.error.message);
  return answer;
}
