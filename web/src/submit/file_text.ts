// Files as text, without loss. As in the API's JSON, a byte that is not UTF-8 is U+10FF00 plus itself.

const escapes = 0x10ff00;
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

export function textOf(bytes: Uint8Array): string {
  const whole = utf8.decode(bytes);
  if (!whole.includes("\ufffd")) return whole;
  let text = "";
  for (let at = 0; at < bytes.length;) {
    const lead = bytes[at] ?? 0;
    const length = lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    const letter = utf8.decode(bytes.subarray(at, at + length));
    const isWhole = !letter.includes("\ufffd");
    text += isWhole ? letter : String.fromCodePoint(escapes + lead);
    at += isWhole ? length : 1;
  }
  return text;
}

export function blobOf(text: string): Blob {
  const parts = text.split(/([\u{10ff80}-\u{10ffff}])/u);
  return new Blob(
    parts.map((part, i) => (i % 2 ? Uint8Array.of((part.codePointAt(0) ?? 0) - escapes) : part)),
  );
}

const largest = 8 * 1024 * 1024;

export async function bytesIn(file: File): Promise<Uint8Array> {
  if (file.size > largest) throw new Error(`${file.name} is over the limit of 8 MiB`);
  return new Uint8Array(await file.arrayBuffer());
}

/** For an editor, which is to show what Windows has saved as it was written. */
export function editableText(bytes: Uint8Array): string {
  const marks: Record<string, string> = { "255,254": "utf-16le", "254,255": "utf-16be" };
  const encoding = marks[bytes.subarray(0, 2).join()];
  return encoding ? new TextDecoder(encoding).decode(bytes) : textOf(bytes).replace(/^\ufeff/, "");
}

/** A browser is not told a file's mode. */
export async function isProgram(file: Blob): Promise<boolean> {
  const start = await file.slice(0, 4).text();
  return start.startsWith("#!") || start === "\x7fELF";
}
