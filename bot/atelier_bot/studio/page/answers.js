// What becomes of an answer: a job goes to the stage, and anything else is shown where it was asked for.

import { press } from "./api.js";
import { closeDialog, showDialog } from "./dialog.js";
import { button, byId, h } from "./dom.js";
import { buildForm } from "./form.js";
import { choose } from "./jobs.js";
import { drawLine, titleOf } from "./lines.js";
import { announce, toast } from "./notices.js";

const offered = new Set();

export const offer = (commands) => commands.forEach(({ name }) => offered.add(name));

/** Returns the drawing of the answers that are not jobs. */
export function present(answers) {
  for (const message of answers.filter(({ job }) => job !== null)) {
    closeDialog();
    choose(message);
    byId("stage").scrollIntoView({ block: "nearest" });
    if (message.unfinished) announce(`Queued: ${titleOf(message)}`);
  }
  return answers.filter(({ job }) => job === null).map(drawAnswer);
}

/** For a request that has no form to answer in. One plain sentence is not worth a dialog. */
export function presentAlone(title, answers) {
  const drawn = present(answers);
  if (!drawn.length) return;
  if (drawn.length === 1 && drawn[0].childElementCount === 1 && !drawn[0].querySelector("button, strong")) {
    closeDialog();
    toast(drawn);
  } else {
    showDialog(title, drawn);
  }
}

export async function pressButton({ id, label, form }) {
  if (!form) return presentAlone(label, await press(id));
  const send = async (values) => present(await press(id, values));
  const free_text = form.options.find(({ kind }) => kind === "text")?.name;
  showDialog(form.title, null, buildForm({ options: form.options, free_text }, { action: label, send }));
}

function drawAnswer({ lines, files, buttons, more, footnote }) {
  const isOffered = ([first]) => first?.kind !== "usage" || offered.has(first.command);
  const pictures = files.map(({ url, description }) =>
    h("figure", {}, h("img", { src: url, alt: "" }), h("figcaption", {}, description)),
  );
  const choices = [...buttons, ...more].map((each) =>
    button(each.label, () => pressButton(each), each.danger ? "danger" : ""),
  );
  return h(
    "div",
    { class: "answer" },
    pictures.length > 0 && h("div", { class: "figures" }, pictures),
    lines.filter(isOffered).map(drawLine),
    choices.length > 0 && h("div", { class: "row" }, choices),
    footnote && h("p", { class: "small" }, footnote),
  );
}
