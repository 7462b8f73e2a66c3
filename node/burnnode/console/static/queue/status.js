// What the queue's page says: the progress, why no photo is shown, and what went wrong.

const element = (id) => document.getElementById(id);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const count = (number) => number.toLocaleString("en");

let signedBefore;

/** `answer` is the node's. A cohort has an end to work towards; the ward's progress counts from this visit. */
export function showProgress({ counts, due, failed }, { saving, skipped, cohort }) {
  signedBefore = cohort ? 0 : Math.min(signedBefore ?? Infinity, counts.signed);
  const [unsaved, passed] = [saving, skipped].map((images) => due.filter((it) => images.includes(it)).length);
  const [signed, left] = [counts.signed - signedBefore, counts.due - unsaved];
  const whole = signed + counts.due + counts.analyzing;
  const others = { left, "being saved": unsaved, skipped: passed, "with another reviewer": counts.taken, "being analyzed": counts.analyzing };
  const stated = Object.entries(others).filter(([, number]) => number).map(([words, number]) => `${count(number)} ${words}`);
  element("counts").textContent = [`${count(signed)} of ${count(whole)} signed off`, ...stated].join(" · ");
  Object.assign(element("progress"), { max: whole || 1, value: signed });

  element("failed").hidden = !counts.failed;
  element("failed").querySelector("summary").textContent = `${count(counts.failed)} could not be analyzed`;
  const links = failed.map(({ name, page }) => make("a", { textContent: name, href: page, target: "_blank" }));
  if (counts.failed > failed.length) links.push(make("a", { textContent: "All problems", href: `/?show=problems${cohort && `&cohort=${cohort}`}`, target: "_blank" }));
  replaceIfChanged(element("failed").querySelector("div"), links);
  element("again").hidden = !passed;
}

export function showIdle(words) {
  element("idle").hidden = !words;
  element("idle").classList.toggle("loading", words.endsWith("…"));
  element("idle").querySelector("h1").textContent = words;
}

/** Each has its `words`, and `actions` by the name of their button. */
export function showTroubles(troubles) {
  const notices = troubles.map(({ words, actions }) => {
    const notice = element("trouble").content.firstElementChild.cloneNode(true);
    notice.firstChild.textContent = words;
    notice.lastChild.append(...Object.entries(actions).map(([textContent, onclick]) => make("button", { textContent, onclick })));
    return notice;
  });
  replaceIfChanged(element("troubles"), notices);
}

/** Or a click could land between two copies, and a screen reader would read an alert again. */
function replaceIfChanged(parent, children) {
  if (parent.innerHTML !== children.map((it) => it.outerHTML).join("")) parent.replaceChildren(...children);
}
