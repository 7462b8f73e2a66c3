// Keeps each [data-live] element as the server would render it now, and leaves the rest of the page alone.

import { request } from "./request.js";

const BUSY_MS = 700;
const IDLE_MS = 3000;

const parts = (page) => [...page.querySelectorAll("[data-live]")];
const rendered = new Map(parts(document).map((part) => [part.id, part.outerHTML]));

async function refresh() {
  const response = await request(location.href);
  if (response.status === 401) return location.reload(); // takes the photos off a signed-out screen
  if (!response.ok) throw new Error(response.statusText);
  for (const part of parts(new DOMParser().parseFromString(await response.text(), "text/html"))) {
    if (rendered.get(part.id) !== part.outerHTML) {
      rendered.set(part.id, part.outerHTML);
      document.getElementById(part.id).replaceWith(part);
    }
  }
}

const notice = document.getElementById("offline");
while (true) {
  await new Promise((resume) => setTimeout(resume, document.querySelector("[data-busy]") ? BUSY_MS : IDLE_MS));
  if (!document.hidden) notice.hidden = await refresh().then(() => true, () => false);
}
