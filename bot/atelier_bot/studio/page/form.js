// A form made from a command's options, of which it knows none by name.

import { fill, h } from "./dom.js";
import { plainField } from "./fields.js";
import { pictureField } from "./picture-field.js";
import { styleField } from "./style-field.js";

const LINE_LENGTH = 100;

/** `send(values)` resolves to whatever should be shown beside the button. */
export function buildForm({ options, free_text, example }, { action, noStyle = "None", send }) {
  const isPrompt = (option) => option.name === free_text && option.kind === "text";
  const fields = options.map((option) => {
    if (option.kind === "picture") return { option, ...pictureField(option) };
    if (option.kind === "style") return { option, ...styleField(option, noStyle) };
    const isProminent = isPrompt(option) && option.max_length > LINE_LENGTH;
    return { option, ...plainField(option, { isProminent, example: isPrompt(option) && example }) };
  });
  pairAlternatives(fields);

  const pictures = mainPictures(fields);
  const ordered = [...new Set([...fields.filter(({ option }) => isPrompt(option)), ...pictures, ...fields])];
  const elements = (wanted) => ordered.filter(({ option }) => wanted(option)).map(({ element }) => element);
  const advanced = elements(({ reach }) => reach === "advanced");
  const folded = h(
    "details",
    { class: "advanced" },
    h("summary", {}, "Advanced"),
    h("div", { class: "fields" }, advanced),
  );
  folded.addEventListener("invalid", () => (folded.open = true), true);
  const reply = h("div", { class: "reply", role: "alert" });
  const submit = h("button", { class: "button primary" }, action);
  const element = h(
    "form",
    { onsubmit },
    h(
      "div",
      { class: "fields" },
      elements(({ reach }) => reach !== "advanced"),
      advanced.length > 0 && folded,
    ),
    h("footer", {}, reply, submit),
  );

  async function onsubmit(event) {
    event.preventDefault();
    if (submit.ariaDisabled) return; // not `disabled`, which would drop the focus
    submit.ariaDisabled = "true";
    fill(reply);
    const given = fields.map(({ option, read }) => [option, read()]);
    const changed = given.filter(([option, value]) => ![null, "", option.default].includes(value));
    fill(reply, await send(Object.fromEntries(changed.map(([option, value]) => [option.name, value]))));
    submit.ariaDisabled = null;
  }

  return {
    element,
    pictures,
    writeFreeText: (text) => text && fields.find(({ option }) => option.name === free_text)?.write(text),
  };
}

/** The first run of picture fields. Any later one is a refinement, which takes only a file dropped right on it. */
function mainPictures(fields) {
  const isPicture = ({ option }) => option.kind === "picture" && option.reach !== "advanced";
  const first = fields.findIndex(isPicture);
  return fields.filter((field, index) => isPicture(field) && fields.slice(first, index).every(isPicture));
}

/** A named style stands in for the optional picture just before it, so choosing one clears the other. */
function pairAlternatives(fields) {
  const at = fields.findIndex(({ option }) => option.kind === "style");
  const [picture, style] = [fields[at - 1], fields[at]];
  if (picture?.option.kind !== "picture" || picture.option.required) return;
  picture.isStoodInFor = () => Boolean(style.read());
  picture.element.addEventListener("chosen", () => {
    if (picture.read()) style.write(null);
    else if (style.read() === null) style.write("");
  });
  style.element.addEventListener("chosen", () => style.read() !== null && picture.read() && picture.write(null));
}
