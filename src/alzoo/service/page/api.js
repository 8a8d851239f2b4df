// Requests to the service. A failure becomes an Error whose message gives its true cause.

export class Locked extends Error {}

// Changes whenever the service restarts, after which its archive and its weights may be others.
export let instance;

export async function ask(path, options = {}) {
  const headers = { Authorization: `Bearer ${token()}` };
  const response = await fetch(path, { ...options, headers }).catch(() => explainFailure(options));
  const content = await response.json().catch(() => ({}));
  options.signal?.throwIfAborted();
  instance = response.headers.get("Alzoo-Instance") ?? instance;
  if (response.status === 503 && response.headers.has("Retry-After")) {
    await new Promise((resume) => setTimeout(resume, 1000 * response.headers.get("Retry-After")));
    return ask(path, options);
  }
  if (response.status === 401) throw new Locked(content.detail);
  if (!response.ok && !content.status) throw new Error(content.detail ?? `The service answered ${response.status}.`);
  return content;
}

export const post = (path, query, options) =>
  ask(`${path}?${new URLSearchParams(query)}`, { method: "POST", ...options });

export async function scoreArchived(scan, query, signal) {
  const answer = await post(`archive/${scan.number}/predict`, query, { signal });
  if (answer.number !== scan.number || answer.image !== scan.image) {
    throw new Error("The service answered for another scan. Reload the page.");
  }
  return answer;
}

function token() {
  const text = sessionStorage.token ?? "";
  const [odd] = text.match(/[^!-~]/u) ?? []; // a browser refuses to put these in a header
  if (odd)
    throw new Locked(
      `The token is wrong: no token has the character “${odd}”. Use the link that \`alzoo serve\` printed.`,
    );
  return text;
}

// A browser reports a service that is down and a file that it cannot read in the same way.
async function explainFailure({ body, signal }) {
  signal?.throwIfAborted();
  if (body && (await fetch("health").catch(() => null))) {
    throw new Error("The upload broke off, or a file was moved or changed after it was chosen. Choose it again.");
  }
  throw new Error("The service cannot be reached. Check that `alzoo serve` is still running.");
}
