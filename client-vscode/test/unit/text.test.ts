import assert from "node:assert/strict";
import { test } from "node:test";
import { cssString, withoutLinks } from "../../src/text";

test("quotes, braces, newlines and emoji are escaped in a CSS string", () => {
  assert.equal(cssString('a"};\n\\😀1'), '"a\\22 \\7d \\3b \\a \\5c \\1f600 1"');
});

test("a message cannot carry a link", () => {
  assert.equal(withoutLinks("[a](command:b) xs[0]"), "[a] (command:b) xs[0]");
});
