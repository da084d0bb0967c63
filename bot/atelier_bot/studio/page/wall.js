// Every job as a small picture, newest first.

import { byId, fill, h } from "./dom.js";
import { choose, current, hasEarlier, loadEarlier, newestFirst } from "./jobs.js";
import { titleOf } from "./lines.js";

const works = byId("works");
const tiles = new Map();

export function drawWall() {
  const messages = newestFirst();
  const chosen = current();
  const known = new Set(messages.map(({ job }) => job));
  for (const [job, { element }] of tiles) {
    if (known.has(job)) continue;
    element.remove();
    tiles.delete(job);
  }
  // Tiles that are there stay where they are, and so keep the focus.
  messages.forEach((message, index) => {
    if (!tiles.has(message.job)) {
      tiles.set(message.job, buildTile());
      works.insertBefore(tiles.get(message.job).element, works.children[index] ?? null);
    }
    tiles.get(message.job).show(message, message === chosen);
  });
  byId("wall").hidden = !messages.length && !hasEarlier();
  byId("earlier").hidden = !hasEarlier();
}

function buildTile() {
  let shown;
  const onclick = () => {
    choose(shown);
    byId("stage").scrollIntoView({ block: "nearest" });
  };
  const tile = h("button", { type: "button", onclick });

  function show(message, isChosen) {
    tile.ariaCurrent = isChosen;
    if (message === shown) return;
    shown = message;
    const title = titleOf(message);
    const face = message.thumbnail
      ? h("img", { src: message.thumbnail.url, alt: "", loading: "lazy" })
      : h("span", { class: "bare" }, standing(message));
    fill(tile, face, h("span", { class: "title" }, h("span", { class: "small" }, `#${message.job} `), title));
  }

  return { element: h("li", {}, tile), show };
}

function standing({ unfinished, progress }) {
  if (!unfinished) return "Failed";
  return progress === null ? "Waiting" : `${Math.round(progress * 100)}%`;
}

byId("earlier").onclick = async () => {
  const firstNew = works.childElementCount;
  await loadEarlier();
  works.children[firstNew]?.firstChild.focus();
};

works.onkeydown = (event) => {
  const sibling = { ArrowRight: "nextElementSibling", ArrowLeft: "previousElementSibling" }[event.key];
  const next = event.target.parentElement[sibling]?.firstChild;
  if (!next) return;
  event.preventDefault();
  next.focus({ preventScroll: true });
  next.click();
};
