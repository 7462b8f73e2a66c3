// The review queue: one editor after another, while the sign-offs are written in the background.

import { isTyping } from "./editor/keys.js";
import { GONE, Lineup, loadEditor } from "./queue/lineup.js";
import { Outbox } from "./queue/outbox.js";
import { showIdle, showProgress, showTroubles } from "./queue/status.js";

const LOOK_MS = 400; // longer than a doubled key or a double click, and shorter than a look
const RENEW_MS = 15_000;
const WAITING_MS = 2000;
const AWAY_MS = 600_000; // after that long with no key or press, the photos go to other reviewers

const element = (id) => document.getElementById(id);
const { reviewer, cohort } = element("queue").dataset;
const nextFrame = () => new Promise(requestAnimationFrame);
const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

let current = null; // `{ image, editor }`, with the Editor that is `shown` and when it is `seenAt`
let lastInput = 0;
const trail = [];
const skipped = new Set();
const unopened = new Map(); // by image, why it could not be shown

const outbox = new Outbox(`outbox ${reviewer} ${cohort}`, () => {
  show();
  refresh();
});
const lineup = new Lineup(cohort, () => ({
  open: [current ?? [], outbox.entries].flat().map((it) => it.image),
  skipped: [...skipped],
}));

function show() {
  const failures = outbox.entries.filter((it) => it.problem);
  const saving = outbox.entries.filter((it) => !it.problem).map((it) => it.image);
  if (lineup.answer) showProgress(lineup.answer, { saving, skipped: [...skipped], cohort });
  showIdle(current?.shown ? "" : current || !lineup.answer ? "Loading…" : whyIdle(failures, saving));
  showTroubles([
    ...failures.map((entry) => ({
      words: `${entry.name} is not signed off. ${entry.problem}`,
      actions: { "Send again": () => (outbox.retry(entry), show()), "Return to it": () => returnTo(entry) },
    })),
    ...[...unopened].map(([image, problem]) => ({
      words: `Image ${image} could not be opened, and is skipped. ${problem}`,
      actions: { Dismiss: () => (unopened.delete(image), show()) },
    })),
  ]);
  element("back").disabled = !trail.length;
  element("skip").disabled = !current?.shown;
  element("sign-next").disabled = !current?.seenAt;
}

function whyIdle(failures, saving) {
  if (saving.length) return "Saving…";
  if (failures.length) return "Some sign-offs are not saved";
  return lineup.answer.counts.due || lineup.answer.counts.analyzing ? "No other photo is ready for you" : "Nothing is left to review";
}

async function refresh() {
  element("offline").hidden = await lineup.refresh().then(() => true, () => false);
  if (!current && lineup.next.length) open(lineup.next.shift());
  show();
}

/** With no photo, the next is shown as soon as there is one. */
async function open(photo) {
  current?.shown?.close();
  const opened = (current = photo ? { image: photo.image, editor: photo.editor } : null);
  show();
  refresh();
  if (!opened) return;
  try {
    // What failed to load a while ago may load now.
    const editor = await (photo.loading?.catch(() => loadEditor(photo.editor)) ?? loadEditor(photo.editor));
    if (current !== opened) return;
    showIdle("");
    document.querySelector("main").append(editor.workspace, editor.form);
    editor.open(signOff);
    opened.shown = editor;
  } catch (error) {
    if (current !== opened) return;
    skipped.add(opened.image);
    unopened.set(opened.image, error instanceof TypeError ? "The node did not answer." : error.message);
    return open(lineup.next.shift());
  }
  scrollTo(0, 0);
  show();
  await nextFrame().then(nextFrame);
  performance.mark("photo shown");
  await pause(LOOK_MS);
  opened.seenAt = performance.now();
  show();
}

function moveOn() {
  trail.push({ image: current.image, editor: current.editor });
  open(lineup.next.shift());
}

function signOff() {
  const { image, editor, shown } = current;
  outbox.add({ image, editor, name: shown.setup.name, signOff: shown.signOff });
  moveOn();
}

/** Once its sign-off is answered: the editor then starts from that, or else from the edits that were not saved. */
function returnTo({ image, editor }) {
  skipped.delete(image);
  lineup.next = lineup.next.filter((it) => it.image !== image);
  const loading = outbox.settled.then(async () => {
    const loaded = await loadEditor(editor).catch((error) => {
      if (error.cause === GONE) outbox.forget(image);
      throw error;
    });
    if (current?.image === image) outbox.forget(image);
    return loaded;
  });
  open({ image, editor, loading });
}

/** A press counts by when it was made: a busy page may hear of it only after the next photo is there. */
function askToSign({ timeStamp }) {
  if (timeStamp > current?.seenAt) current.shown.form.requestSubmit();
}

element("sign-next").addEventListener("click", askToSign);
element("skip").addEventListener("click", () => {
  skipped.add(current.image);
  moveOn();
});
element("back").addEventListener("click", () => returnTo(trail.pop()));
element("again").addEventListener("click", () => {
  skipped.clear();
  unopened.clear();
  refresh();
});
element("whose").addEventListener("change", ({ target }) => location.assign(target.value));

addEventListener("keydown", (event) => {
  if (isTyping() || event.ctrlKey || event.metaKey || event.altKey) return;
  const move = { ArrowLeft: "back", ArrowRight: "skip" }[event.key];
  const signs = event.key === "Enter" && !event.target.matches("a, summary, button:not(#sign-next)");
  if (!signs && (!move || event.target.matches("input, select"))) return;
  event.preventDefault();
  if (event.repeat) return;
  if (signs) askToSign(event);
  else element(move).click();
});
for (const type of ["keydown", "pointerdown"]) addEventListener(type, ({ timeStamp }) => (lastInput = timeStamp));
addEventListener("beforeunload", (event) => outbox.entries.length && !lineup.mustReload && event.preventDefault());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
document.addEventListener("visibilitychange", () => document.hidden || refresh());

await refresh();
while (true) {
  await pause(current ? RENEW_MS : WAITING_MS);
  if (!document.hidden && performance.now() - lastInput < AWAY_MS) await refresh();
}
