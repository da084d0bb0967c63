// Reaching every command: from the menus, or from its mention in a message.

import { present, presentAlone } from "./answers.js";
import { run } from "./api.js";
import { showTab, tabs } from "./composer.js";
import { closeDialog, showDialog } from "./dialog.js";
import { button, byId, capitalised, fill, h } from "./dom.js";
import { buildForm } from "./form.js";
import { menu } from "./menu.js";

const MENU_LABELS = { style: "Styles", moderate: "Rules", "": "Jobs" };
/** These only show something, so they need no form first. */
const LISTINGS = ["help", "style list"];

export function startCommands(commands) {
  const listed = commands.filter(({ name, makes_art }) => !makes_art && name !== "help");
  const groups = Map.groupBy(listed, ({ name }) =>
    name === "gallery" ? "style" : name.split(" ").slice(0, -1).join(),
  );
  const item = (command) => ({
    label: capitalised(command.name.split(" ").at(-1)),
    hint: command.summary,
    act: () => open(command),
  });
  const named = (name) => commands.find((command) => command.name === name);
  fill(
    byId("menus"),
    [...groups].map(([group, members]) => menu(MENU_LABELS[group] ?? capitalised(group), members.map(item), "quiet")),
    button("Help", () => open(named("help")), "quiet"),
  );
  document.addEventListener("click", ({ target }) => {
    const command = named(target.dataset.command);
    if (command) open(command, target.dataset.rest);
  });
}

async function open(command, rest = "") {
  const title = capitalised(command.name);
  const tab = tabs.find((each) => each.command === command);
  if (tab) {
    closeDialog();
    showTab(tab);
    tab.form.writeFreeText(rest);
    tab.tab.focus();
  } else if (!command.options.length || LISTINGS.includes(command.name)) {
    presentAlone(title, await run(command.name, rest ? { [command.free_text]: rest } : {}));
  } else {
    const send = async (values) => present(await run(command.name, values));
    const form = buildForm(command, { action: "Send", send });
    form.writeFreeText(rest);
    showDialog(title, h("p", { class: "summary" }, `${command.summary}.`), form);
  }
}
