// A control for each plain kind of option. A field is its `element`, `read()` and `write(value)`.

import { capitalised, h, newId } from "./dom.js";

const MOST_SEGMENTS = 4;
const SHORT_TEXT_LENGTH = 20;
const SLIDER_STEP = 0.05;
const WIDEST_SLIDER = 10;

export function plainField(option, { isProminent, example }) {
  const { kind, choices, minimum, maximum } = option;
  const hasDefault = option.default !== null;
  if (kind === "switch") return hasDefault ? checkbox(option) : select(option, ["yes", "no"]);
  if (kind === "choice")
    return hasDefault && choices.length <= MOST_SEGMENTS ? segments(option) : select(option, choices);
  const suitsSlider = option.reach !== "advanced" && maximum - minimum <= WIDEST_SLIDER;
  if (kind === "number" && hasDefault && suitsSlider) return slider(option);
  if (kind === "number" || kind === "integer") return number(option);
  return text(option, isProminent, example);
}

function labelled(option, control, look, ...beside) {
  const help = h("small", { id: newId() }, option.help);
  control.id = newId();
  control.required = option.required;
  control.setAttribute("aria-describedby", help.id);
  return {
    element: h("div", { class: `field ${look}` }, h("label", { for: control.id }, option.label), beside, control, help),
    read: () => control.value,
    write: (value) => (control.value = value),
  };
}

function text(option, isProminent, example) {
  const attributes = { maxlength: option.max_length, placeholder: example || null, autocomplete: "off" };
  const control = isProminent
    ? h("textarea", { ...attributes, rows: 3, onkeydown: sendOnEnter })
    : h("input", attributes);
  control.value = option.default ?? "";
  return labelled(option, control, option.max_length <= SHORT_TEXT_LENGTH ? "short" : "");
}

function sendOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}

function number(option) {
  const step = option.kind === "integer" ? 1 : "any";
  const limits = { min: option.minimum, max: option.maximum, step };
  return labelled(option, h("input", { type: "number", ...limits, placeholder: option.default }), "short");
}

function slider(option) {
  const reading = h("span", { class: "reading", "aria-hidden": "true" });
  const control = h("input", {
    type: "range",
    min: option.minimum,
    max: option.maximum,
    step: SLIDER_STEP,
    oninput: show,
  });
  control.value = option.default;
  const resting = control.value; // the default, unless that lies between two steps
  const read = () => (control.value === resting ? option.default : control.valueAsNumber);

  function show() {
    reading.textContent = read().toFixed(2);
  }

  show();
  return { ...labelled(option, control, option.minimum < 0 ? "slider signed" : "slider", reading), read };
}

function checkbox(option) {
  const control = h("input", { type: "checkbox", checked: option.default });
  return { ...labelled(option, control, "short"), read: () => control.checked };
}

function select(option, choices) {
  const blank = option.default === null && h("option", { value: "" }, "Not set");
  const entries = choices.map((value) =>
    h("option", { value, selected: value === option.default }, capitalised(value)),
  );
  return labelled(option, h("select", {}, blank, entries), "short");
}

function segments(option) {
  const help = h("small", { id: newId() }, option.help);
  const group = segmented(
    option.choices.map((value) => [value, capitalised(value)]),
    option.default,
  );
  const attributes = { class: "field", "aria-describedby": help.id };
  return {
    element: h("fieldset", attributes, h("legend", {}, option.label), group, help),
    read: () => group.querySelector(":checked").value,
  };
}

/** Radio buttons in a row, from pairs of value and label. */
export function segmented(pairs, chosen) {
  const name = newId();
  const radio = (value) => h("input", { type: "radio", class: "cover", name, value, checked: value === chosen });
  return h(
    "div",
    { class: "segments" },
    pairs.map(([value, label]) => h("label", {}, radio(value), label)),
  );
}
