// The live feed. A browser gives a host six connections, so a hidden tab lets go of its own.

const RETRY_MS = 1500;

/** Calls onChange with the ids of the sessions that changed, or with null if any may have. Returns a way to reconnect. */
export function listen({ onChange, onConnection, staysWhenHidden }) {
  let source, retry, version;

  function connect() {
    clearTimeout(retry);
    source?.close();
    if (document.hidden && !staysWhenHidden()) return;
    source = new EventSource("/api/dashboard/feed");
    source.addEventListener("hello", (event) => {
      const running = JSON.parse(event.data).version;
      if ((version ??= running) !== running) location.reload();
      onConnection(true);
      onChange(null);
    });
    source.addEventListener("change", (event) => onChange(JSON.parse(event.data).sessions));
    // An EventSource gives up for good after an error status, so the retrying is done here.
    source.addEventListener("error", () => {
      source.close();
      retry = setTimeout(connect, RETRY_MS);
      onConnection(false);
    });
  }

  document.addEventListener("visibilitychange", connect);
  connect();
  return connect;
}
