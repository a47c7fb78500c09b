export const lineFeed = 0x0a;
export const carriageReturn = 0x0d;
const escape = 0x1b;
const bell = 0x07;
const longestParameters = 128;

/** What the bytes of a terminal's output come to. */
export interface Printer {
  /** How many more bytes the row takes. It may begin a new one, at `offset`, and so is never 0. */
  room(offset: number): number;
  print(text: string): void;
  /** `next` is the offset of the byte after it. */
  control(byte: number, next: number): void;
  command(letter: string, parameters: string): void;
}

/** Splits a stream of bytes into text, control characters and commands. Chunks may end anywhere. */
export class EscapeReader {
  private state: "text" | "escape" | "intermediate" | "command" | "string" = "text";
  private parameters = "";
  private readonly decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  private mayBeMidCharacter = false;

  constructor(private readonly printer: Printer) {}

  read(bytes: Uint8Array, offset: number): void {
    for (let at = 0; at < bytes.length;) {
      const byte = bytes[at] ?? 0;
      if (this.state === "text" && isPrintable(byte)) {
        at = this.readText(bytes, at, offset);
        continue;
      }
      if (this.mayBeMidCharacter) this.printer.print(this.decoder.decode());
      this.mayBeMidCharacter = false;
      if (this.readSpecial(byte, offset + at + 1)) at++;
    }
  }

  private readText(bytes: Uint8Array, from: number, offset: number): number {
    const last = Math.min(bytes.length, from + this.printer.room(offset + from));
    let end = from;
    while (end < last && isPrintable(bytes[end] ?? 0)) end++;
    // A full row still takes the rest of its last character.
    for (let more = 0; more < 3 && isContinuation(bytes[end]); more++) end++;
    this.mayBeMidCharacter = end === bytes.length;
    const text = this.decoder.decode(bytes.subarray(from, end), { stream: this.mayBeMidCharacter });
    this.printer.print(text);
    return end;
  }

  /** False if the byte turns out to be text. */
  private readSpecial(byte: number, next: number): boolean {
    const character = String.fromCharCode(byte);
    if (byte === escape) this.state = "escape";
    // A string that is never closed must not swallow the rest of the log.
    else if (this.state === "string" && byte !== lineFeed && byte !== bell) return true;
    else if (byte < 0x20 || byte >= 0x7f) {
      this.state = "text";
      if (isPrintable(byte)) return false;
      this.printer.control(byte, next);
    } else if (this.state === "command") {
      if (byte >= 0x40) {
        this.state = "text";
        if (/^[\d;:]*$/.test(this.parameters)) this.printer.command(character, this.parameters);
      } else if (this.parameters.length < longestParameters) this.parameters += character;
    } else if (this.state === "escape" && character === "[") {
      this.state = "command";
      this.parameters = "";
    } else if (this.state === "escape" && "]PX^_".includes(character)) this.state = "string";
    else this.state = byte < 0x30 ? "intermediate" : "text";
    return true;
  }
}

function isPrintable(byte: number): boolean {
  return (byte >= 0x20 && byte !== 0x7f) || byte === 0x09;
}

export function isContinuation(byte: number | undefined): boolean {
  return byte !== undefined && (byte & 0xc0) === 0x80;
}
