// The chosen job, large, with its placard.

import { drawActions } from "./actions.js";
import { byId, capitalised, fill, h } from "./dom.js";
import { segmented } from "./fields.js";
import { drawLine, titleOf } from "./lines.js";
import { compared, emptyFrame, framed, latestFrame } from "./viewer.js";

const VIEW_LABELS = { picture: "Result", "before-and-after": "Side by side" };
/** A choice of one of these holds for the next picture too. */
const LASTING_VIEWS = ["Compare", VIEW_LABELS.picture];
const download = h("a", { class: "button primary" }, "Download");
let preferredView = "Compare";
let drawn = {};

export function drawStage(message) {
  byId("stage").hidden = !message;
  if (!message) return;
  const { job, lines, footnote, progress, unfinished, files } = message;
  const hasFailed = !unfinished && !files.length;
  // A part is redrawn only when it changes, so that news disturbs neither the focus nor the slider.
  const last = drawn;
  const now = (drawn = {
    words: JSON.stringify([lines, footnote]),
    buttons: `${job} ${unfinished}`,
    picture: `${job} ${unfinished} ${files[0]?.url ?? progress === null}`,
  });
  if (now.words !== last.words) {
    fill(byId("stage-title"), titleOf(message));
    const bar = progress !== null && h("progress", { value: progress, "aria-label": "Progress" });
    fill(byId("particulars"), bar, !hasFailed && lines.slice(1).map(drawLine), h("p", { class: "small" }, footnote));
  }
  if (now.buttons !== last.buttons)
    fill(byId("actions"), drawActions(message), !unfinished && files.length > 0 && download);
  if (now.picture === last.picture) return;
  fill(byId("views"));
  if (hasFailed) fill(byId("view"), emptyFrame(lines[1][0].text, ""));
  else if (!unfinished) drawViews(message);
  else if (!files.length)
    fill(byId("view"), emptyFrame(progress === null ? "Waiting for its turn" : "Mixing the paint", "waiting"));
  else latestFrame(files[0]).then((frame) => drawn.picture === now.picture && fill(byId("view"), frame));
}

function drawViews({ files, before }) {
  const views = new Map(files.map((file) => [VIEW_LABELS[file.role] ?? capitalised(file.role), file]));
  const labels = [...(before ? ["Compare"] : []), ...views.keys()];

  function show(label) {
    const file = views.get(label) ?? files[0];
    fill(byId("view"), label === "Compare" ? compared(before, file) : framed(file));
    Object.assign(download, { href: file.url, download: file.name });
  }

  const first = labels.includes(preferredView) ? preferredView : labels[0];
  show(first);
  if (labels.length < 2) return;
  const onchange = ({ target }) => {
    if (LASTING_VIEWS.includes(target.value)) preferredView = target.value;
    show(target.value);
  };
  const choice = segmented(
    labels.map((label) => [label, label]),
    first,
  );
  fill(byId("views"), h("div", { role: "radiogroup", "aria-label": "View", onchange }, choice));
}
