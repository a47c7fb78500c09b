import { expect, test } from "@playwright/test";

import { contrast, readable, styleOf } from "./palette";
import { firstBoundary, Screen, widestRow } from "./screen";
import { splitAtMatches, textOf } from "./spans";

const encode = (text: string) => new TextEncoder().encode(text);
const linesOf = (screen: Screen) =>
  screen.rows.slice(0, screen.count).map((row) => textOf(row.spans));

function screenOf(text: string | Uint8Array, { step = Infinity, isMerged = false } = {}) {
  const bytes = typeof text === "string" ? encode(text) : text;
  const screen = new Screen(0, isMerged);
  for (let at = 0; at < bytes.length; at += step) screen.append(bytes.subarray(at, at + step));
  return screen;
}

function nestedBars() {
  let text = "start\n\repoch 0/3";
  for (let epoch = 1; epoch <= 3; epoch++) {
    for (let batch = 1; batch <= 4; batch++) text += `\n\rbatch ${batch}/4\x1b[A`;
    text += `\repoch ${epoch}/3`;
  }
  return `${text}\n\ndone\n`;
}

test("output is shown as a terminal would, wherever its chunks end", () => {
  const cases: [string | Uint8Array, string[]][] = [
    ["one\r\n\ntwo", ["one", "", "two"]],
    ["10%...\r99%\n", ["99%..."]],
    ["10%...\r\x1b[K99%\nlong\x1b[2K\x1b[Gx\nabc\b\bX", ["99%", "x", "aXc"]],
    ["a\nb\nc\n\x1b[2F\x1b[Jd\n", ["a", "d"]],
    ["\x1b[5Atop\x1b[2Cgap\x1b[2J", ["top  gap"]],
    [nestedBars(), ["start", "epoch 3/3", "batch 4/4", "done"]],
    ["\x1b]0;title\x07\x1b[?25l\x1b(Ba\x1b]8;;http://x\x1b\\b\x00\x1b]open\nc", ["ab", "c"]],
    ["é模🐄\t<b>\n", ["é模🐄\t<b>"]],
    [Uint8Array.of(0x61, 0xff, 0xe6, 0x80, 0x0a, 0x62), ["a\ufffd\ufffd", "b"]],
  ];
  for (const [text, lines] of cases) {
    for (const step of [1, 2, 3, Infinity])
      expect(linesOf(screenOf(text, { step }))).toEqual(lines);
  }
});

test("reading back in pieces gives what reading from the start gives", () => {
  const bytes = encode(`${nestedBars()}é\r\n${"\r50% of it".repeat(30)}\r100% of it\nend\n`);
  for (let length = 24; length < 120; length++) {
    const piece = (end: number) => {
      const cut = bytes.subarray(Math.max(0, end - length), end);
      return end > length ? cut.subarray(firstBoundary(cut)) : cut;
    };
    const last = piece(bytes.length);
    const screen = new Screen(bytes.length - last.length);
    screen.append(last);
    while (screen.start > 0) screen.prepend(piece(screen.start));
    expect(linesOf(screen), `${length} at a time`).toEqual(linesOf(screenOf(bytes)));
  }
});

test("an endless line is cut into rows between characters, which can be dropped and read again", () => {
  const bytes = encode("模".repeat(widestRow * 3));
  const screen = screenOf(bytes);
  const whole = linesOf(screen);
  expect(whole).toEqual(Array(3).fill("模".repeat(widestRow)));

  screen.dropFirst(1);
  screen.dropLast(1);
  expect([screen.start, screen.end]).toEqual([widestRow * 3, widestRow * 6]);
  screen.prepend(bytes.subarray(0, screen.start));
  screen.append(bytes.subarray(screen.end));
  expect(linesOf(screen)).toEqual(whole);
});

test("in a merged log no pod writes over the lines of another", () => {
  const text = "[0] kept\n[1] \x1b[A\x1b[2Kbar of 50%\r[0] next\n";
  expect(linesOf(screenOf(text, { isMerged: true }))).toEqual(["[0] kept", "[0] next"]);
});

test("colours of 16, 256 and 24 bits are read, and a match may span them", () => {
  const text = "\x1b[1;91ma\x1b[22;38;5;208mb\x1b[38:2::1:2:3;48;2;4;5;6mc\x1b[md";
  const spans = screenOf(text).rows[0]?.spans ?? [];
  expect(spans.map((span) => span.pen)).toMatchObject([
    { bold: true, colour: 9 },
    { bold: false, colour: 208 },
    { colour: [1, 2, 3], background: [4, 5, 6] },
    {},
  ]);
  expect(splitAtMatches(spans, "BC").map(textOf)).toEqual(["a", "bc", "d"]);
  expect(styleOf({ colour: 208 }, "dark").color).toBe("rgb(255 135 0)");
});

test("any colour is made readable on any ground", () => {
  for (let ground = 0; ground < 256; ground += 15) {
    for (let ink = 0; ink < 256; ink += 15) {
      const grey = [ground, ground, ground] as const;
      expect(contrast(readable([ink, ink, 0], grey), grey)).toBeGreaterThanOrEqual(4.5);
    }
  }
});
