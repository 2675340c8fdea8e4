// Calls to skysift's API, as the signed-in user.
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  // The request itself is wrong, so sending it again cannot help.
  get isFinal() {
    return this.status === 400 || this.status === 404;
  }
}

export const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];

// Uploads take as long as they take. Anything else that is this late is on a dead connection.
const PATIENCE_MS = 20_000;

export async function call(url, body, extraHeaders = {}, extraOptions = {}) {
  const isForm = body instanceof FormData;
  const headers = { "X-CSRFToken": csrfToken(), ...extraHeaders, ...(isForm ? {} : { "Content-Type": "application/json" }) };
  const options = body ? { method: "POST", headers, body: isForm ? body : JSON.stringify(body) } : {};
  const response = await fetch(url, { ...options, ...extraOptions, signal: isForm ? null : AbortSignal.timeout(PATIENCE_MS) }).catch(() => {
    throw new ApiError(0, "The server does not answer.");
  });
  document.getElementById("signed-out").hidden = response.status !== 401;
  if (response.ok) return response.json();
  if (response.status === 401) throw new ApiError(401, "You are signed out.");
  const reasons = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  const text = (reason) => (typeof reason === "string" ? reason : Object.values(reason).map(text).join(" "));
  throw new ApiError(response.status, text(reasons));
}
