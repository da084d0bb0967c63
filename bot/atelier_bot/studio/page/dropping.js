// Pictures dropped or pasted anywhere on the page.

import { openTab, showTab, tabs } from "./composer.js";
import { dialogForm } from "./dialog.js";
import { announce } from "./notices.js";

export function startDropping() {
  const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
  const highlight = (isOn) => document.body.classList.toggle("dropping", isOn);
  document.addEventListener("dragover", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    highlight(true);
  });
  document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || highlight(false));
  document.addEventListener("drop", (event) => {
    highlight(false);
    if (!event.defaultPrevented) take(event, event.dataTransfer.files);
  });
  document.addEventListener("paste", (event) => {
    // A word processor copies a picture of the text along with it.
    const isTyping =
      event.target.matches("textarea, input:not([type])") && event.clipboardData.types.includes("text/plain");
    if (!isTyping) take(event, event.clipboardData.files);
  });
}

/** They go to the empty places if there are enough, and otherwise replace from the first. */
function take(event, files) {
  if (!files.length) return;
  event.preventDefault();
  if (!dialogForm() && !openTab().form.pictures.length) showTab(tabs.find(({ form }) => form.pictures.length));
  const { pictures } = dialogForm() ?? openTab().form;
  const empty = pictures.filter((field) => !field.read() && !field.isStoodInFor?.());
  const places = (empty.length >= files.length ? empty : pictures).slice(0, files.length);
  places.forEach((field, index) => field.write(files[index]));
  announce(places.map(({ option, read }) => `${option.label}: ${read().name}`).join(". "));
}
