// The panel of commands that make art, a tab for each.

import { run } from "./api.js";
import { present } from "./answers.js";
import { byId, capitalised, fill, h, newId } from "./dom.js";
import { buildForm } from "./form.js";

export const tabs = [];

export const openTab = () => tabs.find(({ panel }) => !panel.hidden);

export function showTab(shown) {
  for (const each of tabs) {
    each.panel.hidden = each !== shown;
    each.tab.ariaSelected = each === shown;
    each.tab.tabIndex = each === shown ? 0 : -1;
  }
}

export function startComposer(commands) {
  tabs.push(...commands.map(buildTab));
  const list = h(
    "div",
    { role: "tablist", "aria-label": "What to make", onkeydown },
    tabs.map(({ tab }) => tab),
  );
  fill(
    byId("composer"),
    list,
    tabs.map(({ panel }) => panel),
  );
  showTab(tabs[0]);
}

function buildTab(command) {
  const label = capitalised(command.name);
  const send = async (values) => present(await run(command.name, values));
  const form = buildForm(command, { action: label, noStyle: "Surprise me", send });
  const [tabId, panelId] = [newId(), newId()];
  const entry = {
    command,
    form,
    tab: h(
      "button",
      { type: "button", role: "tab", id: tabId, "aria-controls": panelId, onclick: () => showTab(entry) },
      label,
    ),
    panel: h("div", { role: "tabpanel", id: panelId, "aria-labelledby": tabId }, form.element),
  };
  form.element.firstChild.prepend(h("p", { class: "summary" }, `${command.summary}.`));
  return entry;
}

function onkeydown(event) {
  const at = tabs.indexOf(openTab());
  const to = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  showTab(tabs.at(to % tabs.length));
  openTab().tab.focus();
}
