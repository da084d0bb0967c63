// The bare wall, with first pictures that take one click and no file.

import { showTab, tabs } from "./composer.js";
import { byId, fill, h } from "./dom.js";

const SAMPLE_SIZE = { width: 960, height: 720 };
const STARTERS = {
  stylize: { picture: "/page/lake.svg", label: "Repaint this lake" },
  edit: { picture: "/page/sad-face.svg", label: "Change a face" },
  face: { picture: "/page/sailor.svg", label: "Draw someone new" },
};

export function startWelcome() {
  const cards = tabs
    .filter(({ command }) => command.name in STARTERS)
    .map((entry) => {
      const { picture, label } = STARTERS[entry.command.name];
      const image = h("img", { src: picture, alt: "" });
      const words = [h("strong", {}, label), h("span", {}, `“${entry.command.example}”`)];
      return h("li", {}, h("button", { type: "button", onclick: () => start(entry, image) }, image, words));
    });
  fill(byId("starters"), cards);
}

/** It fills in the real form, which shows how to make the next one. */
async function start(entry, image) {
  showTab(entry);
  entry.form.writeFreeText(entry.command.example);
  for (const field of entry.form.pictures) {
    if (field.option.required && !field.read()) field.write(await asFile(image));
  }
  entry.form.element.requestSubmit();
}

async function asFile(image) {
  await image.decode();
  const canvas = h("canvas", SAMPLE_SIZE);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new File([await new Promise((resolve) => canvas.toBlob(resolve))], "sample.png", { type: "image/png" });
}
