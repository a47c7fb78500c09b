// The ledger's months, such as "2026-03", which are in UTC.

export function monthOf(time: number, monthsLater = 0): string {
  const date = new Date(time);
  const start = Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + monthsLater);
  return new Date(start).toISOString().slice(0, 7);
}

/** "March 2026". What is no month stays as it is. */
export function formatMonth(month: string): string {
  const start = new Date(`${month}-01T00:00:00Z`);
  if (Number.isNaN(start.getTime())) return month;
  return start.toLocaleString("en-US", { month: "long", year: "numeric", timeZone: "UTC" });
}

/** The last three years' months, and `chosen` if it is none of them. */
export function monthOptions(chosen: string | undefined): { value: string; label: string }[] {
  const recent = Array.from({ length: 36 }, (_, back) => monthOf(Date.now(), -back));
  return [...new Set(chosen ? [...recent, chosen] : recent)].map((value) => ({
    value,
    label: formatMonth(value),
  }));
}
