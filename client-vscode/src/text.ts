/** Keeps text from users and models as text, wherever it is shown. */

/** Notifications turn `[label](command:...)` into a link that runs the command. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

/** A CSS string in which no character can end the string or the rule. */
export function cssString(text: string): string {
  const escape = (character: string) => `\\${character.codePointAt(0)!.toString(16)} `;
  return `"${text.replace(/[^A-Za-z0-9]/gu, escape)}"`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
