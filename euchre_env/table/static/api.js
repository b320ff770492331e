// Requests to the server. A failure is an Error with the server's message and a `status` (0: no reply).

export class RequestError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new RequestError("the server is not answering", 0);
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new RequestError(error ?? `the server answered ${response.status}`, response.status);
}

export async function api(path, body, method = body ? "POST" : "GET") {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method, headers, body: body && JSON.stringify(body) })).json();
}

/** The JSON lines of a reply, as they arrive. */
export async function* streamed(path, body, signal) {
  const response = await request(path, { method: "POST", body, signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (pending + chunk.value).split("\n");
    pending = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}
