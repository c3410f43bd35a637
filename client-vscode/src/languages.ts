/** The documents that the server is given. scripts/write-languages writes the table. */

import table from "./languages.json";

/** As a phrase: "Python, ... or Java". */
export const TITLES = table.titles;

/** By language id. The ending gives a virtual document its colours. */
export const SUFFIXES: Record<string, string> = table.suffixes;

export const DOCUMENTS = [
  ...Object.keys(SUFFIXES).flatMap((language) =>
    ["file", "untitled"].map((scheme) => ({ scheme, language })),
  ),
  { scheme: "vscode-notebook-cell", language: "python" },
];
