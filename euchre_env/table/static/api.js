// Requests to the server. A failure is an Error with the server's message and a `status` (0: no reply).

import { notice } from "./dialogs.js";
import { sleep } from "./dom.js";

const [SLOW, RETRY, PATIENCE] = [2500, 1000, 12_000];
/** Options for a request over which a computer thinks. */
export const THINKING = { isThinking: true, patience: 120_000 };
const troubled = new Set();

export class RequestError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

function report(request, isTroubled) {
  troubled[isTroubled ? "add" : "delete"](request);
  notice(troubled.size ? "The table is not answering. Nothing is lost: this page keeps trying." : "");
}

/** Tell a table that is thinking from one that has gone, by asking it for something small. Gives a way to stop. */
function watchPulse(request) {
  let isOn = true;
  const timer = setInterval(async () => {
    const reply = await fetch("icon.svg", { method: "HEAD", signal: AbortSignal.timeout(SLOW) }).catch(() => null);
    if (isOn) report(request, !reply?.ok);
  }, SLOW);
  return () => {
    isOn = false;
    clearInterval(timer);
  };
}

/** `options`: `method`; `patience` in milliseconds, or a `signal`; `isLong` for one that is meant to take a while; `isThinking`. */
export async function api(path, body, { method = body ? "POST" : "GET", patience, signal, isLong, isThinking } = {}) {
  const request = Symbol(path);
  const timer = !isLong && !isThinking && setTimeout(() => report(request, true), SLOW);
  const stopWatching = isThinking ? watchPulse(request) : null;
  const isFile = body instanceof Blob;
  try {
    const response = await fetch(`api/${path}`, {
      method,
      headers: isFile ? {} : { "Content-Type": "application/json" },
      body: isFile ? body : body && JSON.stringify(body),
      signal: patience ? AbortSignal.timeout(patience) : signal,
    });
    if (response.ok) return await response.json();
    const { error } = await response.json().catch(() => ({}));
    throw new RequestError(error ?? `the table answered ${response.status}`, error ? response.status : 0);
  } catch (error) {
    throw error instanceof RequestError ? error : new RequestError("the table is not answering; try again", 0);
  } finally {
    clearTimeout(timer);
    stopWatching?.();
    report(request, false);
  }
}

/** For a request that is safe to repeat: it is sent until it gets a reply, or is no longer wanted. */
export async function insist(path, body, { isWanted = () => true, ...options } = {}) {
  const request = Symbol(path);
  try {
    for (let tries = 1; isWanted(); tries++) {
      try {
        return await api(path, body, { patience: PATIENCE * Math.min(tries, 6), ...options });
      } catch (error) {
        if (error.status) throw error;
        report(request, true);
        await sleep(RETRY);
      }
    }
    return null;
  } finally {
    report(request, false);
  }
}
