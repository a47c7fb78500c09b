/** Bytes that are not UTF-8, and characters that would hide or reorder others, become escapes. */
export function shownName(name: string): string {
  return name.replace(/[\p{Cc}\p{Bidi_Control}\u{10ff80}-\u{10ffff}]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    return code > 0xff && code < 0x10ff00
      ? `\\u${code.toString(16).padStart(4, "0")}`
      : `\\x${(code & 0xff).toString(16).padStart(2, "0")}`;
  });
}

export function partsOfPath(path: string): string[] {
  return path.split("/").filter(Boolean);
}

/** The name under which a browser saves it. */
export function savedName(path: string): string {
  return (partsOfPath(path).at(-1) ?? "").replace(/[\p{C}]/gu, "_");
}
