// fetch and its classes. Each redirect is a new request, so the kernel judges every host.
const { toBuffer } = require("./bytes");
const { Body, content } = require("./fetch-body");
const { Headers } = require("./headers");
const { Exchange } = require("./request");

/** @typedef {{method?: string, headers?: unknown, body?: unknown, redirect?: string, signal?: AbortSignal | null}} Options */

const maxRedirects = 20;

class Request extends Body {
  /**
   * @param {Request | string | URL} input
   * @param {Options} [init]
   */
  constructor(input, init = {}) {
    const base = input instanceof Request ? input : undefined;
    super(init.body ?? base?.[content], new Headers(init.headers ?? base?.headers));
    /** @type {string} */
    this.url = base?.url ?? new URL(String(input)).href;
    /** @type {string} */
    this.method = (init.method ?? base?.method ?? "GET").replace(/^(get|head|post|put|delete|options)$/i, (name) =>
      name.toUpperCase(),
    );
    /** @type {string} */
    this.redirect = init.redirect ?? base?.redirect ?? "follow";
    /** @type {AbortSignal} */
    this.signal = init.signal ?? base?.signal ?? new AbortController().signal;
    if (this[content] && (this.method === "GET" || this.method === "HEAD"))
      throw new TypeError("Request with GET/HEAD method cannot have body.");
  }

  clone() {
    return new Request(this, { body: this._copy() });
  }
}

class Response extends Body {
  type = "default";
  url = "";
  redirected = false;

  /**
   * @param {unknown} data
   * @param {{status?: number, statusText?: string, headers?: unknown}} [init]
   */
  static json(data, init) {
    return new Response(new Blob([JSON.stringify(data)], { type: "application/json" }), init);
  }

  /** @param {string | URL} url */
  static redirect(url, status = 302) {
    return new Response(null, { status, headers: { location: new URL(url).href } });
  }

  /**
   * @param {unknown} [body]
   * @param {{status?: number, statusText?: string, headers?: unknown}} [init]
   */
  constructor(body, { status = 200, statusText = "", headers } = {}) {
    super(body, new Headers(headers));
    this.status = status;
    this.statusText = statusText;
  }

  get ok() {
    return this.status >= 200 && this.status < 300;
  }

  clone() {
    const { type, url, redirected } = this;
    return Object.assign(new Response(this._copy(), this), { type, url, redirected });
  }
}

/**
 * @param {Exchange} exchange
 * @param {Request[typeof content]} body
 */
async function upload(exchange, body) {
  const chunks = body instanceof Uint8Array ? [body] : body instanceof ReadableStream ? body : (body?.stream() ?? []);
  for await (const chunk of chunks) if (!(await exchange.write(toBuffer(chunk)))) break;
  exchange.end();
}

/** A body that the program drops unread still gives its descriptor back. */
const dropped = new FinalizationRegistry((/** @type {() => void} */ release) => release());

/**
 * @param {Exchange} exchange
 * @param {AbortSignal} signal
 */
function bindSignal(exchange, signal) {
  const abort = () => exchange.close(signal.reason);
  signal.addEventListener("abort", abort);
  return () => {
    signal.removeEventListener("abort", abort);
    exchange.close();
  };
}

/**
 * @param {Exchange} exchange
 * @param {AbortSignal} signal
 * @param {() => void} release
 */
function download(exchange, signal, release) {
  /** @param {ReadableStreamDefaultController} controller */
  async function pull(controller) {
    try {
      const chunk = await exchange.read();
      if (chunk) return controller.enqueue(chunk);
      controller.close();
    } catch (cause) {
      controller.error(signal.aborted ? signal.reason : new TypeError("terminated", { cause }));
    }
    release();
  }
  // Reading a little ahead lets a short response finish though nobody asks for it.
  const stream = new ReadableStream({ pull, cancel: release }, { highWaterMark: 2 });
  dropped.register(stream, release);
  return stream;
}

/** @param {Request} request */
async function send(request) {
  const { method, signal, [content]: body } = request;
  const url = new URL(request.url);
  if (url.protocol !== "http:" && url.protocol !== "https:") throw new Error(`unknown scheme ${url.protocol}`);
  const headers = new Headers(request.headers);
  if (!headers.has("accept")) headers.set("accept", "*/*");
  if (!headers.has("user-agent")) headers.set("user-agent", "node");
  // Left to itself, the kernel asks for compression and undoes it.
  headers.delete("accept-encoding");
  if (body instanceof ReadableStream) headers.set("transfer-encoding", "chunked");
  else if (body) headers.set("content-length", String(body instanceof Uint8Array ? body.length : body.size));

  const exchange = new Exchange(method, url, headers);
  const release = bindSignal(exchange, signal);
  upload(exchange, body).catch((error) => exchange.close(error));
  try {
    const head = await exchange.head();
    const empty = method === "HEAD" || [204, 205, 304].includes(head.status);
    if (empty) release();
    return Object.assign(new Response(empty ? null : download(exchange, signal, release), head), {
      type: "basic",
      url: url.href.split("#")[0],
    });
  } catch (error) {
    release();
    throw error;
  }
}

/**
 * @param {Request} request
 * @param {number} status
 * @param {string} location
 */
function redirected(request, status, location) {
  const url = new URL(location, request.url);
  const headers = new Headers(request.headers);
  if (url.origin !== new URL(request.url).origin)
    for (const name of ["authorization", "proxy-authorization", "cookie", "host"]) headers.delete(name);
  let { method, [content]: body } = request;
  if (status === 303 ? method !== "HEAD" : status < 303 && method === "POST") {
    [method, body] = ["GET", undefined];
    for (const name of ["content-type", "content-length"]) headers.delete(name);
  }
  if (body instanceof ReadableStream) throw new Error("a streamed body cannot be sent again after a redirect");
  return new Request(url, { method, headers, body, signal: request.signal });
}

/**
 * @param {Request | string | URL} input
 * @param {Options} [init]
 */
async function fetch(input, init) {
  let request = new Request(input, init);
  try {
    for (let count = 0; count <= maxRedirects; count++) {
      request.signal.throwIfAborted();
      const response = await send(request);
      const location = [301, 302, 303, 307, 308].includes(response.status) && response.headers.get("location");
      if (!location || request.redirect === "manual") return Object.assign(response, { redirected: count > 0 });
      await response.body?.cancel();
      if (request.redirect === "error") throw new Error("unexpected redirect");
      request = redirected(request, response.status, location);
    }
    throw new Error("redirect count exceeded");
  } catch (cause) {
    request.signal.throwIfAborted();
    // Node says only "fetch failed". Programs seldom print the cause, and a refusal says what to do.
    throw new TypeError(`fetch failed: ${/** @type {Error} */ (cause).message}`, { cause });
  }
}

module.exports = { fetch, Headers, Request, Response };
