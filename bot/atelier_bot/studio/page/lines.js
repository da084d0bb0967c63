// A message's words.

import { h } from "./dom.js";

const SPANS = {
  bold: ({ text }) => h("strong", {}, text),
  member: () => "you",
  channel: () => "the studio",
  bar: ({ fraction }) => `${Math.round(fraction * 100)}%`,
  moment: ({ timestamp }) => new Date(timestamp * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
  usage: ({ command, rest }) =>
    h(
      "button",
      { type: "button", class: "usage", "data-command": command, "data-rest": rest },
      `${command} ${rest}`.trim(),
    ),
};

export const drawLine = (line) =>
  h(
    "p",
    {},
    line.map((span) => SPANS[span.kind]?.(span) ?? span.text),
  );

/** A job's first line is its title, and then for whom it was made, which here goes without saying. */
export const titleOf = (message) => message.lines[0][0].text;
