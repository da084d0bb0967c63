// The ways to hang a file on the stage.

import { h } from "./dom.js";

const FIRST_DIVIDE_PERCENT = 35;

function frame({ width, height }, ...content) {
  const element = h("div", { class: "frame" }, content);
  element.style.setProperty("--ratio", width / height);
  return element;
}

const image = ({ url, description }, look) => h("img", { src: url, alt: description, class: look, draggable: "false" });

export const emptyFrame = (text, look) => frame({ width: 4, height: 3 }, h("p", { class: `bare ${look}` }, text));

export function framed(file) {
  if (file.role !== "video") return frame(file, image(file));
  return frame(
    file,
    h("video", { src: file.url, controls: true, loop: true, playsinline: true, "aria-label": file.description }),
  );
}

export function compared(before, after) {
  const slider = h("input", { type: "range", class: "cover", "aria-label": "Before and after", oninput: divide });
  const side = (text, look) => h("span", { class: `side ${look}`, "aria-hidden": "true" }, text);
  const element = frame(
    after,
    h("div", { class: "after" }, image(after), side("After", "right")),
    h("div", { class: "before" }, image(before), side("Before", "left")),
    slider,
    h("span", { class: "divide" }),
  );

  function divide() {
    element.style.setProperty("--divide", `${slider.value}%`);
    slider.ariaValueText = `${slider.value}% before`;
  }

  slider.value = FIRST_DIVIDE_PERCENT;
  divide();
  return element;
}

/** A preview is a GIF of the whole run so far. Where the browser can, only its latest frame is shown. */
export async function latestFrame(file) {
  if (!window.ImageDecoder) return framed(file);
  const decoder = new ImageDecoder({ type: "image/gif", data: await (await fetch(file.url)).arrayBuffer() });
  try {
    await Promise.all([decoder.tracks.ready, decoder.completed]);
    const { image: latest } = await decoder.decode({ frameIndex: decoder.tracks.selectedTrack.frameCount - 1 });
    const size = { width: latest.displayWidth, height: latest.displayHeight };
    const canvas = h("canvas", { ...size, role: "img", "aria-label": file.description });
    canvas.getContext("2d").drawImage(latest, 0, 0);
    latest.close();
    return frame(file, canvas);
  } catch {
    return framed(file);
  } finally {
    decoder.close();
  }
}
