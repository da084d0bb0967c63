// A button that unfolds a list of others.

import { h } from "./dom.js";

/** Each item has a `label` and an `act`, and may have a `hint` or be a `danger`. */
export function menu(label, items, look = "") {
  const summary = h("summary", { class: `button ${look}` }, label);
  const entries = items.map((item) => {
    const onclick = () => {
      close();
      item.act();
    };
    const attributes = { type: "button", class: item.danger && "danger", onclick };
    return h("li", {}, h("button", attributes, item.label, item.hint && h("small", {}, item.hint)));
  });
  const details = h("details", { class: "menu", name: "menu", onkeydown, onfocusout }, summary, h("ul", {}, entries));

  function close() {
    details.open = false;
    summary.focus();
  }

  function onfocusout({ relatedTarget }) {
    if (relatedTarget && !details.contains(relatedTarget)) details.open = false;
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") close();
    if (!step) return;
    event.preventDefault();
    details.open = true;
    const stops = [summary, ...details.querySelectorAll("button")];
    stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
  }

  return details;
}

document.addEventListener("click", ({ target }) => {
  for (const open of document.querySelectorAll(".menu[open]")) open.open = open.contains(target);
});
