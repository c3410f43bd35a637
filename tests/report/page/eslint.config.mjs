// For the page's scripts. It borrows the extension's tools; run it from the repository's root.
import { createRequire } from "node:module";

const require = createRequire(new URL("../../../client-vscode/", import.meta.url));
const browser = `addEventListener document getComputedStyle getSelection matchMedia
  requestAnimationFrame IntersectionObserver MutationObserver Path2D ResizeObserver`;

export default [
  require("@eslint/js").configs.recommended,
  {
    languageOptions: {
      sourceType: "script",
      globals: Object.fromEntries(browser.split(/\s+/).map((name) => [name, "readonly"])),
    },
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
];
