import { expect, test } from "vitest";
import { nameOf, resolve } from "./folder";

test.each([
  ["/tmp/a", "b", "/tmp/a/b", "b"],
  ["/tmp/a", ".", "/tmp/a/.", "a"],
  ["/tmp/a", "../", "/tmp/a/../", "tmp"],
  ["/tmp/a", "/etc/", "/etc/", "etc"],
  ["/tmp/a", "~", "/home/user", "user"],
  ["/tmp/a", "~/b", "/home/user/b", "b"],
  ["/tmp/a", "~b", "/tmp/a/~b", "~b"],
  ["/", "b", "/b", "b"],
  ["/", "..", "/..", "files"],
])("in %s, %s is %s and is saved as %s", (folder, typed, path, name) => {
  expect(resolve(folder, typed)).toBe(path);
  expect(nameOf(path)).toBe(name);
});
