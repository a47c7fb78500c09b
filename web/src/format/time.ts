const units = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
] as const;

/** The two largest units: "2d 3h", "4m 10s", "0.3s". */
export function formatDuration(seconds: number): string {
  if (seconds > 0 && seconds < 0.1) return `${Math.ceil(seconds * 1000)}ms`;
  if (seconds < 10) return `${Number(seconds.toFixed(1))}s`;
  let left = Math.round(seconds);
  const parts = units.map(([unit, length]) => {
    const count = Math.floor(left / length);
    left -= count * length;
    return count > 0 ? `${count}${unit}` : "";
  });
  const first = parts.findIndex(Boolean);
  return parts
    .slice(first, first + 2)
    .join(" ")
    .trim();
}

/** The seconds in one of the API's durations, such as "1h30m". */
export function secondsOf(duration: string): number {
  let seconds = 0;
  for (const [, amount, unit] of duration.matchAll(/([\d.]+)(ms|[dhms])/g)) {
    seconds += Number(amount) * (units.find(([name]) => name === unit)?.[1] ?? 0.001);
  }
  return seconds;
}

const two = (value: number) => String(value).padStart(2, "0");

/** "2026-12-30", in the browser's zone. */
export function formatDate(time: string | number | Date): string {
  const date = new Date(time);
  return `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
}

/** "14:05:09", in the browser's zone. */
export function formatClock(time: string | number | Date): string {
  const date = new Date(time);
  return [date.getHours(), date.getMinutes(), date.getSeconds()].map(two).join(":");
}

export function formatTime(time: string | number | Date): string {
  return `${formatDate(time)} ${formatClock(time)}`;
}

/** "5m ago" or "in 2h 10m"; beyond a month, the date. */
export function formatRelative(time: string | number, now: number): string {
  const seconds = (new Date(time).getTime() - now) / 1000;
  const span = Math.abs(seconds);
  if (span < 10) return seconds > 2 ? "in moments" : "just now";
  if (span > 30 * 86_400) return formatDate(time);
  if (seconds > 0) return `in ${formatDuration(span < 60 ? span : Math.round(span / 60) * 60)}`;
  return `${formatDuration(span).replace(/ .*/, "")} ago`;
}
