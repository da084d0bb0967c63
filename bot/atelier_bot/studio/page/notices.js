// Passing remarks: one kind to be seen, and one only for screen readers.

import { byId, fill } from "./dom.js";

const TOAST_MILLISECONDS = 8000;
let timer;

export function toast(...content) {
  fill(byId("toast"), content);
  clearTimeout(timer);
  timer = setTimeout(() => fill(byId("toast")), TOAST_MILLISECONDS);
}

export const announce = (text) => fill(byId("announcer"), text);
