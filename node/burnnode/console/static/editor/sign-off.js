// Sends an editor's `signOff`. The draft is kept until the node has recorded it.

import { request } from "../request.js";

/** Gives the `next` page, or a `problem` for the person. */
export async function send({ url, body, draftKey }) {
  const answer = await request(url, body)
    .then((response) => response.json())
    .catch(() => ({ problem: "The node did not answer. Your edits are still here: sign off again." }));
  if (answer.next) sessionStorage.removeItem(draftKey);
  return answer;
}
