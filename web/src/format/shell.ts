/** One word of a POSIX shell's command line, whatever it holds. */
export function shellWord(text: string): string {
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export function shellLine(words: readonly string[]): string {
  return words.map(shellWord).join(" ");
}

/** A spec's `command` as one would type it. */
export function commandText(command: string | readonly string[] | undefined): string {
  return typeof command === "string" ? command : shellLine(command ?? []);
}
