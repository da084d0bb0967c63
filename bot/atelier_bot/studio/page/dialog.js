// The one dialog, for forms and answers that are not pictures.

import { byId, fill } from "./dom.js";

const dialog = byId("dialog");
let shownForm = null;

export const dialogForm = () => (dialog.open ? shownForm : null);
export const closeDialog = () => dialog.close();

export function showDialog(title, content, form = null) {
  shownForm = form;
  fill(byId("dialog-title"), title);
  fill(byId("dialog-body"), content, form?.element);
  if (!dialog.open) dialog.showModal();
  (form?.element.querySelector("input, textarea, select") ?? byId("dialog-title")).focus();
}

byId("dialog-close").onclick = closeDialog;
dialog.onmousedown = (event) => {
  if (event.target !== dialog) return;
  event.preventDefault(); // or the press would take the focus from where closing returns it
  closeDialog();
};
