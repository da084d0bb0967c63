// A place to drop or choose one picture.

import { fill, h, newId } from "./dom.js";

export function pictureField(option) {
  let file = null;
  const help = h("small", { id: newId() }, option.help);
  const shown = h("span", { class: "shown" });
  const input = h("input", {
    type: "file",
    class: "cover",
    id: newId(),
    accept: "image/*,.heic,.heif,.avif",
    "aria-describedby": help.id,
    onchange: () => input.files[0] && write(input.files[0]),
  });
  const remove = h(
    "button",
    { type: "button", class: "remove", "aria-label": `Remove the ${option.label.toLowerCase()}` },
    "×",
  );
  const well = h("div", { class: "well", ondrop }, shown, input, remove);
  const element = h("div", { class: "field picture" }, h("label", { for: input.id }, option.label), well, help);

  remove.onclick = () => {
    write(null);
    input.focus();
  };

  function ondrop(event) {
    if (event.dataTransfer.files.length !== 1) return; // the page shares several out
    event.preventDefault();
    write(event.dataTransfer.files[0]);
  }

  function write(chosen) {
    file = chosen;
    const held = new DataTransfer();
    if (file) held.items.add(file);
    input.files = held.files;
    input.setCustomValidity(option.required && !file ? `Choose a ${option.label.toLowerCase()} first.` : "");
    remove.hidden = !file;
    fill(
      shown,
      file
        ? [thumbnail(file), h("span", { class: "name" }, file.name)]
        : h("span", { class: "invite" }, "Drop or choose"),
    );
    element.dispatchEvent(new Event("chosen"));
  }

  write(null);
  return { element, read: () => file, write };
}

/** Most browsers cannot show HEIC or TIFF, which Atelier reads all the same. */
function thumbnail(file) {
  const src = URL.createObjectURL(file);
  const settle = ({ type, target }) => {
    URL.revokeObjectURL(src);
    if (type === "error") target.replaceWith(h("span", {}, "No preview"));
  };
  return h("img", { src, alt: "", onload: settle, onerror: settle });
}
