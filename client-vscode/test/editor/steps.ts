/** The tests of one sitting. Each starts where the one before ended. */

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import type { Session } from "./launch";

export const SMALL = {
  model: "HuggingFaceTB/SmolLM2-135M-Instruct",
  threads: 1,
  repairTokens: 150,
};

export function stepsOf(session: Session): (name: string, body: () => Promise<void>) => void {
  let failed = false;
  return (name, body) =>
    void test(name, async () => {
      assert.ok(!failed, "An earlier step failed.");
      try {
        await body();
      } catch (error) {
        failed = true;
        await session.picture("failure");
        writeFileSync("test-results/falter.log", session.log());
        throw error;
      }
    });
}
