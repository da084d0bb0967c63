// The buttons under the picture on the stage.

import { pressButton } from "./answers.js";
import { fetchFile } from "./api.js";
import { showTab, tabs } from "./composer.js";
import { closeDialog, showDialog } from "./dialog.js";
import { button, h } from "./dom.js";
import { menu } from "./menu.js";

export function drawActions({ buttons, more, files }) {
  const picture = files.find(({ role }) => role === "picture");
  const item = (each) => ({ ...each, act: () => (each.danger ? confirmFirst(each) : pressButton(each)) });
  const safe = more.filter(({ danger }) => !danger).map(item);
  const items = [...safe, ...(picture ? reuses(picture) : []), ...more.filter(({ danger }) => danger).map(item)];
  return [buttons.map((each) => button(each.label, () => pressButton(each))), items.length > 0 && menu("More", items)];
}

function reuses(picture) {
  return tabs.flatMap((entry) =>
    entry.form.pictures.map((field) => ({
      label: `Use as the ${field.option.label.toLowerCase()} to ${entry.command.name}`,
      act: async () => {
        field.write(await fetchFile(picture));
        showTab(entry);
        field.element.querySelector("input").focus();
      },
    })),
  );
}

function confirmFirst(pressed) {
  const choices = [button("Keep it", closeDialog), button(pressed.label, () => pressButton(pressed), "danger")];
  const warning = h("p", {}, "This cannot be undone.");
  showDialog(
    `${pressed.label} this result?`,
    h("div", { class: "answer" }, warning, h("div", { class: "row" }, choices)),
  );
}
