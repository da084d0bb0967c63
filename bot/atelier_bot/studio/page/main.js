// Puts the page together, and keeps it in step with the server.

import { offer } from "./answers.js";
import { fetchCommands, watch } from "./api.js";
import { startCommands } from "./commands.js";
import { startComposer } from "./composer.js";
import { byId, fill } from "./dom.js";
import { startDropping } from "./dropping.js";
import { change, current, newestFirst, onJobs, startOver } from "./jobs.js";
import { titleOf } from "./lines.js";
import { announce } from "./notices.js";
import { drawStage } from "./stage.js";
import { refreshStyles } from "./style-field.js";
import { drawWall } from "./wall.js";
import { startWelcome } from "./welcome.js";

const LOST = "Atelier has stopped. Waiting for it to come back…";

const [commands] = await Promise.all([fetchCommands(), refreshStyles()]);
offer(commands);
startComposer(commands.filter((command) => command.makes_art));
startCommands(commands);
startWelcome();
startDropping();

onJobs(() => {
  const focused = document.activeElement;
  const message = current();
  byId("welcome").hidden = Boolean(message);
  drawStage(message);
  drawWall();
  if (!focused.checkVisibility()) byId(message ? "stage-title" : "welcome-title").focus({ preventScroll: true });
  const unfinished = newestFirst().filter((each) => each.unfinished).length;
  document.title = unfinished ? `(${unfinished}) Atelier` : "Atelier";
});

watch({
  onPage(page) {
    fill(byId("connection"));
    startOver(page);
    refreshStyles();
  },
  onChange(job, message) {
    change(job, message);
    if (message?.notify) announce(`${message.files.length ? "Finished" : "Failed"}: ${titleOf(message)}`);
    if (!message?.unfinished) refreshStyles(); // saving a style is a job, and deleting one erases that job
  },
  onLost() {
    if (!byId("connection").textContent) fill(byId("connection"), LOST);
  },
});
