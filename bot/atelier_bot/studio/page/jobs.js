// The jobs that the page knows of, each as its latest message, and which one is on the stage.

import { fetchJobsBefore } from "./api.js";

const messages = new Map();
const listeners = [];
let chosen = null;
let earlierThan = null;

export const onJobs = (listener) => listeners.push(listener);
export const newestFirst = () => [...messages.values()].sort((a, b) => b.job - a.job);
export const current = () => messages.get(chosen) ?? newestFirst()[0];
export const hasEarlier = () => earlierThan !== null;

const changed = () => listeners.forEach((listener) => listener());

function addPage({ jobs, has_earlier }) {
  for (const message of jobs) messages.set(message.job, message);
  earlierThan = has_earlier ? jobs.at(-1).job : null;
  changed();
}

export function startOver(page) {
  messages.clear();
  addPage(page);
}

export const loadEarlier = async () => addPage(await fetchJobsBefore(earlierThan));

export function change(job, message) {
  if (message) messages.set(job, message);
  else messages.delete(job);
  changed();
}

/** A message already held came by the live connection, and is no older than this one. */
export function choose(message) {
  if (!messages.has(message.job)) messages.set(message.job, message);
  chosen = message.job;
  changed();
}
