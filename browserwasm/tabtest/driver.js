// Does what tabtest.Tab asks, in a page beside the site. It speaks the packets of frontend/src/tab/protocol.ts.

let worker;
const calls = [];

function startWorker(script) {
  worker = new Worker(script, { type: "module" });
  worker.onmessage = ({ data: packet }) => {
    const call = calls[packet.call];
    if (packet.kind === "message") call.data = packet.data.subarray(5).toBase64();
    if (packet.kind === "status") call.resolve({ data: call.data, code: packet.code, text: packet.text });
    if (packet.kind === "crash") for (const { resolve } of calls) resolve({ code: 13, text: packet.text });
  };
  worker.postMessage({ kind: "boot", imageURL: new URL("site/image/", location).href });
}

function unary(script, path, framed) {
  if (!worker) startWorker(script);
  const call = calls.push(Promise.withResolvers()) - 1;
  worker.postMessage({ call, kind: "start", path });
  worker.postMessage({ call, kind: "message", data: Uint8Array.fromBase64(framed) });
  return calls[call].promise;
}

let page;

function until(find) {
  return new Promise((resolve) => {
    const look = () => {
      const found = find();
      if (found) observer.disconnect();
      if (found) resolve(found);
    };
    const observer = new MutationObserver(look);
    observer.observe(page, { subtree: true, childList: true, characterData: true });
    look();
  });
}

/** Presses "+ shell" on the real page, and returns the milliseconds until the new terminal shows a prompt. */
async function pressShell() {
  if (!page) {
    const frame = Object.assign(document.createElement("iframe"), { src: "site/browser.html", width: 1200, height: 720 });
    await new Promise((resolve) => (document.body.appendChild(frame).onload = resolve));
    page = frame.contentDocument;
  }
  const button = await until(() => [...page.querySelectorAll("button")].find((b) => b.textContent.trim() === "+ shell"));
  const before = new Set(page.querySelectorAll(".xterm-rows"));
  const start = performance.now();
  button.click();
  await until(() => [...page.querySelectorAll(".xterm-rows")].some((r) => !before.has(r) && r.textContent.includes("$")));
  return performance.now() - start;
}

async function obey({ id, name, args }) {
  const reply = await { unary, pressShell }[name](...args);
  await fetch(`reply/${id}`, { method: "POST", body: JSON.stringify(reply) });
}

for (;;) obey(await (await fetch("next", { method: "POST" })).json());
