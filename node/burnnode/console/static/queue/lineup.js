// The photos that come next, which the node has set aside for this tab, each loaded before it is asked for.

import { Editor } from "../editor/editor.js";
import { request } from "../request.js";

export const GONE = Symbol("it cannot be reviewed as it was");

/** An editor that is ready to be shown. An Error has a message for the person, and may have `GONE` as its cause. */
export async function loadEditor(url) {
  const response = await request(url);
  if (!response.ok) throw new Error((await response.json()).problem, { cause: [404, 409].includes(response.status) && GONE });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const editor = new Editor(url, ...[".workspace", "#review"].map((it) => document.adoptNode(page.querySelector(it))));
  await Promise.all([editor.load(), editor.picture]);
  return editor;
}

export class Lineup {
  next = []; // `{ image, editor, loading }`
  answer = null; // the node's last
  #asking = Promise.resolve();
  #loading = Promise.resolve();

  /** `place()` gives the image ids that are `open` and `skipped`. */
  constructor(cohort, place) {
    Object.assign(this, { place, query: cohort ? `?cohort=${cohort}` : "" });
    this.tab = sessionStorage.queueTab ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
    addEventListener("pagehide", () => request("/queue/leave", { tab: this.tab }, { keepalive: true }));
  }

  /** Renews the claims too. Rejects if the node does not answer. */
  refresh() {
    return (this.#asking = this.#asking.catch(() => {}).then(() => this.#ask()));
  }

  async #ask() {
    const asked = this.place();
    const response = await request(`/queue/next${this.query}`, { tab: this.tab, ...asked });
    // Signed out, or in again elsewhere, or the cohort is removed. The page says which, and the edits are kept.
    this.mustReload = [401, 403, 404].includes(response.status);
    if (this.mustReload) location.reload();
    if (!response.ok) throw new Error(response.statusText);
    const answer = await response.json();
    if (JSON.stringify(this.place()) !== JSON.stringify(asked)) return this.#ask(); // the reviewer has moved on
    this.answer = answer;
    this.next = answer.next.map((photo) => this.next.find((it) => it.editor === photo.editor) ?? this.#load(photo));
  }

  /** In turn, so that the first is ready first. */
  #load(photo) {
    const loading = this.#loading.then(() => loadEditor(photo.editor));
    this.#loading = loading.catch(() => {});
    return { ...photo, loading };
  }
}
