import { expect, test } from "vitest";
import { InputQueue, maxQueuedBytes } from "./input";

function drain(queue: InputQueue) {
  const sent = [];
  for (let input = queue.next(); input; input = queue.next()) sent.push(input);
  return sent;
}

test.each([1, 2, 3, 4, 5])("input arrives once and in order over a link that drops (seed %i)", (seed) => {
  const random = (n) => (seed = (seed * 48271) % 0x7fffffff) % n;
  const queue = new InputQueue();
  const typed = [];
  const applied = [];
  let accepted = 0;
  let wire = [];
  const deliver = (count) => {
    wire.push(...drain(queue));
    for (const { sequence, data } of wire.splice(0, count)) {
      expect(sequence).toBeLessThanOrEqual(accepted + 1);
      if (sequence <= accepted) continue;
      accepted = sequence;
      applied.push(...data);
    }
  };
  for (let step = 0; step < 5000; step++) {
    const action = random(10);
    if (action < 4) queue.push(Uint8Array.of(typed[typed.push(random(256)) - 1]));
    else if (action < 7) deliver(random(4));
    else if (action < 9) queue.acknowledge(accepted);
    else {
      // Some of what the old connection carried may still arrive after the new one has had its status.
      wire = wire.slice(0, random(3));
      queue.resume(accepted);
    }
  }
  deliver(Infinity);
  expect(applied).toEqual(typed);
});

test("what is typed before the first status counts on from before the reload", () => {
  const queue = new InputQueue();
  queue.push(Uint8Array.of(7));
  queue.resume(41);
  expect(drain(queue)).toEqual([{ sequence: 42, data: Uint8Array.of(7) }]);
});

test("a large paste keeps within the protocol's window", () => {
  const queue = new InputQueue();
  queue.push(new Uint8Array(5 << 20));
  let total = 0;
  for (let sent = drain(queue); sent.length > 0; sent = drain(queue)) {
    const bytes = sent.reduce((sum, { data }) => sum + data.length, 0);
    expect(bytes).toBeLessThanOrEqual(2 << 20);
    total += bytes;
    queue.acknowledge(sent.at(-1).sequence);
  }
  expect(total).toBe(5 << 20);
});

test("input past the limit is refused whole", () => {
  const queue = new InputQueue();
  expect(queue.push(new Uint8Array(maxQueuedBytes + 1))).toBe(false);
  expect(queue.next()).toBeUndefined();
});
