// Posts a form without leaving its page, so that a refusal loses nothing.

const tokenOf = (page) => page.querySelector("meta[name=csrf]").content;
let csrf = tokenOf(document);

// Gives the response, or throws an Error whose message is for the person.
export async function post(url, body) {
  const attempt = () => fetch(url, { method: "POST", headers: { "X-CSRF-Token": csrf }, body });
  let response;
  try {
    response = await attempt();
    if (response.status === 403) {
      // A new sign-in, in another tab, has a new token.
      const page = await fetch(location.pathname);
      csrf = tokenOf(new DOMParser().parseFromString(await page.text(), "text/html"));
      response = await attempt();
    }
  } catch {
    throw new Error("The node does not answer. Try again; nothing will be sent twice.");
  }
  if (response.ok) return response;
  if (response.status === 401) throw new Error("You are signed out. Sign in again in another tab, then repeat this here.");
  const refusal = await response.json().catch(() => ({ problem: "The node failed; its log says why. Try again." }));
  throw new Error(refusal.problem, { cause: response.status });
}

// Shows the words in the element's own alert, or hides that.
export function complain(element, words = "") {
  const alert = element.querySelector(":scope > [role=alert]");
  alert.textContent = words;
  alert.hidden = !words;
  if (words) alert.scrollIntoView({ block: "nearest" });
}
