// The console takes a request that carries the token for a script's, and states its problems as JSON.

const csrf = document.querySelector("meta[name=csrf]").content;

export function request(url, json, options) {
  const headers = { "X-CSRF-Token": csrf, "Content-Type": "application/json" };
  return fetch(url, json ? { method: "POST", headers, body: JSON.stringify(json), ...options } : { headers });
}
