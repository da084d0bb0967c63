// Named styles, to pick by their pictures.

import { fetchStyles } from "./api.js";
import { capitalised, fill, h, newId } from "./dom.js";

let styles = [];

export const findStyle = (name) => styles.find((style) => style.name === name);

export async function refreshStyles() {
  const latest = await fetchStyles();
  if (JSON.stringify(latest) === JSON.stringify(styles)) return;
  styles = latest;
  for (const grid of document.querySelectorAll(".swatches")) grid.dispatchEvent(new Event("stale"));
}

/** `noStyle` labels the tile that names none. The value is null while no tile at all is picked. */
export function styleField(option, noStyle) {
  let value = option.required ? null : "";
  const name = newId();
  const help = h("small", { id: newId() });
  const grid = h("div", { class: "swatches", onstale: draw, onchange: ({ target }) => write(target.value) });
  const element = h(
    "fieldset",
    { class: "field", "aria-describedby": help.id },
    h("legend", {}, option.label),
    grid,
    help,
  );

  function tile(style, label) {
    const radio = h("input", { type: "radio", class: "cover", name, value: style.name, required: option.required });
    const picture = style.picture
      ? h("img", { src: style.picture.url, alt: "", loading: "lazy" })
      : h("span", { class: "blank" });
    return h("label", { title: style.credit }, radio, picture, h("span", {}, label));
  }

  function draw() {
    fill(
      grid,
      !option.required && tile({ name: "" }, noStyle),
      styles.map((style) => tile(style, capitalised(style.name))),
    );
    write(value && !findStyle(value) ? "" : value);
  }

  function write(chosen) {
    value = chosen;
    for (const radio of grid.querySelectorAll("input")) radio.checked = radio.value === value;
    help.textContent = capitalised(findStyle(value)?.credit ?? option.help);
    element.dispatchEvent(new Event("chosen"));
  }

  draw();
  return { element, read: () => value, write };
}
