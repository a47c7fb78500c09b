// Figures are written in English whatever the browser's locale, as the words around them are.

const formats = new Map<number, Intl.NumberFormat>();

/** "1,234.5", with at most that many decimals. */
export function formatNumber(value: number, decimals = 2): string {
  const format =
    formats.get(decimals) ?? new Intl.NumberFormat("en-US", { maximumFractionDigits: decimals });
  formats.set(decimals, format);
  return format.format(value);
}

/** "1 GPU", "2 GPUs". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

/** Of a share from 0 to 1. */
export function formatPercent(share: number): string {
  return `${formatNumber(share * 100, 0)}%`;
}

/** The bytes in one of the API's sizes, such as "16Gi", "500M" or "0B". */
export function bytesOf(size: string): number {
  const [, amount, prefix = "", binary] = /^([\d.]+) ?([kKMGTPE]?)(i?)B?$/.exec(size) ?? [];
  const power = prefix ? "KMGTPE".indexOf(prefix.toUpperCase()) + 1 : 0;
  return Number(amount) * (binary ? 1024 : 1000) ** power;
}

/** "1.5 GiB", of bytes or of one of the API's sizes. */
export function formatBytes(size: number | string): string {
  let amount = typeof size === "string" ? bytesOf(size) : size;
  let power = 0;
  for (; Math.abs(amount) >= 1024 && power < 6; power++) amount /= 1024;
  const unit = power === 0 ? "B" : `${"KMGTPE".charAt(power - 1)}iB`;
  return `${formatNumber(amount, amount < 100 ? 1 : 0)} ${unit}`;
}

/** The millionths in one of the API's amounts of money, for exact sums. */
export function millionthsOf(money: string): bigint {
  const [whole = "", fraction = ""] = money.split(".");
  return BigInt(whole + fraction.padEnd(6, "0").slice(0, 6));
}

/** "1,234.57". What would round to nothing keeps its digits, and with `exact` all does. */
export function formatMoney(money: string | bigint, exact = false): string {
  const signed = typeof money === "string" ? millionthsOf(money) : money;
  const size = signed < 0n ? -signed : signed;
  const shown = exact || size < 5_000n ? size : ((size + 5_000n) / 10_000n) * 10_000n;
  const fraction = String(shown % 1_000_000n)
    .padStart(6, "0")
    .replace(/0{1,4}$/, "");
  return `${signed < 0n ? "−" : ""}${(shown / 1_000_000n).toLocaleString("en-US")}.${fraction}`;
}
