// Sign-offs on their way to the node. Each stays in the tab's storage until the node has recorded it, or the
// reviewer has returned to it. The node records a repeated one once, so a reload sends the unanswered again.

import { send } from "../editor/sign-off.js";

export class Outbox {
  #last = Promise.resolve();

  /** `entries` are `{ image, editor, name, signOff, problem }`. `answered` is called after each answer. */
  constructor(key, answered) {
    Object.assign(this, { key, answered, entries: JSON.parse(sessionStorage.getItem(key)) ?? [] });
    for (const entry of this.entries) if (!entry.problem) this.#send(entry);
  }

  /** Resolves once all that was added so far is answered. */
  get settled() {
    return this.#last;
  }

  add(entry) {
    this.#keep([...this.entries.filter((it) => it.image !== entry.image || !it.problem), entry]);
    this.#send(entry);
  }

  retry(entry) {
    this.add({ ...entry, problem: undefined });
  }

  forget(image) {
    this.#keep(this.entries.filter((it) => it.image !== image));
  }

  /** One at a time, which leaves the node and the browser's connections free for the next photos. */
  #send(entry) {
    this.#last = this.#last.then(async () => {
      entry.problem = (await send(entry.signOff)).problem;
      this.#keep(this.entries.filter((it) => it !== entry || it.problem));
      this.answered(entry);
    });
  }

  #keep(entries) {
    sessionStorage.setItem(this.key, JSON.stringify(entries));
    this.entries = entries;
  }
}
