import { createHash } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";

const [url, elsewhere] = process.argv.slice(2);
const log = console.log;
const show = async (path, init) => {
  const response = await fetch(url + path, init);
  log(response.status, response.statusText, response.ok, response.redirected, await response.text());
};
const failure = (promise) => promise.then(log, (error) => log(error.name));

await show("/echo", { headers: { "X-Note": "é" } });
await show("/echo", { method: "POST" });
await show("/echo", { method: "POST", body: "🐭" });
await show("/echo", { method: "PUT", body: new Blob([Uint8Array.of(0, 255)], { type: "a/b" }) });
await show("/echo", { method: "POST", duplex: "half", body: ReadableStream.from([Buffer.from("a"), Buffer.from("b")]) });
await show("/status/204");
await show("/status/404");
await show("/status/200", { method: "HEAD" });

const secret = { method: "POST", body: "x", headers: { authorization: "secret" } };
for (const code of [302, 303, 308]) await show(`/status/${code}?to=/echo`, secret);
await show(`/status/307?to=${elsewhere}/echo`, secret);
await show("/status/302?to=/echo", { redirect: "manual" });
await failure(fetch(`${url}/status/302?to=/echo`, { redirect: "error" }));
await failure(fetch(`${url}/loop`));

const big = Buffer.from(await (await fetch(`${url}/big`)).arrayBuffer());
log(big.length, createHash("md5").update(big.subarray(-1000)).digest("hex"));
await show("/echo", { method: "POST", body: big });
log(new Set(await Promise.all(Array.from({ length: 30 }, async () => (await fetch(`${url}/status/200`)).text()))));

const controller = new AbortController();
const reader = (await fetch(`${url}/hang`, { signal: controller.signal })).body.getReader();
log(Buffer.from((await reader.read()).value).toString());
controller.abort();
await failure(reader.read());
await failure(fetch(`${url}/cut`).then((response) => response.text()));
await failure(fetch(`${url}/echo`, { signal: AbortSignal.abort() }));
await failure(fetch("not a URL"));
await (await fetch(`${url}/hang`)).body.cancel();

const [got] = await once(http.get(`${url}/status/201`), "response");
log(got.statusCode, got.headers["content-length"], await text(got));
const { hostname, port } = new URL(url);
log(await text((await once(http.request({ hostname, port, path: "/echo", method: "POST" }).end("whole"), "response"))[0]));
const request = http.request(`${url}/echo`, { method: "PUT", auth: "a:b" });
request.write("in ");
log(await text((await once(request.end("parts"), "response"))[0]));
