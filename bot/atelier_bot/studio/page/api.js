// The calls to the studio's server.

const RECONNECT_MILLISECONDS = 1000;

async function fetchJson(path, options) {
  const response = await fetch(path, options);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const fetchCommands = () => fetchJson("/api/commands");
export const fetchStyles = () => fetchJson("/api/styles");
export const fetchJobsBefore = (job) => fetchJson(`/api/jobs/before/${job}`);

export async function fetchFile({ url, name }) {
  const blob = await (await fetch(url)).blob();
  return new File([blob], name, { type: blob.type });
}

/** These two resolve to the answers, whatever goes wrong. */
export const run = (command, values = {}) => ask("/api/run", command, values);
export const press = (buttonId, values = {}) => ask("/api/press", buttonId, values);

async function ask(path, name, given) {
  const entries = Object.entries(given);
  const files = entries.filter(([, value]) => value instanceof File);
  const values = Object.fromEntries(entries.filter(([, value]) => !(value instanceof File)));
  const pictures = Object.fromEntries(files.map(([option, file]) => [option, file.name]));
  const body = new FormData();
  body.append("ask", JSON.stringify({ name, values, pictures }));
  for (const [, file] of files) body.append("picture", file, "picture");
  try {
    return await fetchJson(path, { method: "POST", body });
  } catch (error) {
    const unsent = "That could not be sent. Check that Atelier is still running, and that any file is still there.";
    const text = error instanceof TypeError ? unsent : error.message;
    return [{ job: null, lines: [[{ kind: "text", text }]], files: [], buttons: [], more: [] }];
  }
}

/** Listen for good, connecting again whenever the server goes away. */
export function watch({ onPage, onChange, onLost }) {
  const socket = new WebSocket(`ws://${location.host}/api/live`);
  socket.onmessage = ({ data }) => {
    const news = JSON.parse(data);
    if (news.jobs) onPage(news);
    else onChange(news.changed, news.message);
  };
  socket.onclose = () => {
    onLost();
    setTimeout(watch, RECONNECT_MILLISECONDS, { onPage, onChange, onLost });
  };
}
