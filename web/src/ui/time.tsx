import { useSyncExternalStore } from "react";
import { formatRelative, formatTime } from "../format/time";

const listeners = new Set<() => void>();
setInterval(() => listeners.forEach((listener) => listener()), 5000);

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** The present in whole seconds' worth of milliseconds. Its user is drawn again every few seconds. */
export function useNow(): number {
  return useSyncExternalStore(subscribe, () => Math.floor(Date.now() / 1000) * 1000);
}

/** "5m ago", with the exact time on hovering. */
export function Time({ at }: { at: string }) {
  return (
    <time dateTime={at} title={formatTime(at)}>
      {formatRelative(at, useNow())}
    </time>
  );
}
