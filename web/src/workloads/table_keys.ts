import { useWindowEvent } from "@mantine/hooks";
import type { RefObject } from "react";

/** Whether a key is meant for a field, a menu or a dialog rather than for the page. */
export function isSpokenFor(event: KeyboardEvent): boolean {
  const { target, defaultPrevented, ctrlKey, metaKey, altKey } = event;
  if (defaultPrevented || ctrlKey || metaKey || altKey) return true;
  const takers =
    "input:not([type=checkbox]), textarea, select, [aria-expanded=true][aria-haspopup]";
  const layers = "[role=dialog], [role=menu]";
  if (document.querySelector("[aria-modal=true]")) return true;
  return target instanceof Element && target.closest(`${takers}, ${layers}`) !== null;
}

interface Keys {
  /** By so many rows. With Shift, those that it passes are selected. */
  move: (rows: number, selects: boolean) => void;
  tick: () => void;
  open: () => void;
}

const page = 20;
const letters: Record<string, number> = { j: 1, J: 1, k: -1, K: -1 };
const arrows: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: page,
  PageUp: -page,
  End: Infinity,
  Home: -Infinity,
};

/** Letters work anywhere on the page; other keys only where they have no other meaning. */
export function useTableKeys(grid: RefObject<HTMLElement | null>, keys: Keys): void {
  useWindowEvent("keydown", (event) => {
    const { key, target, shiftKey } = event;
    if (isSpokenFor(event) || !(target instanceof Element)) return;
    const isFree = target === grid.current || target.matches("body, main");
    const rows = letters[key] ?? (isFree || grid.current?.contains(target) ? arrows[key] : 0);
    if (rows) keys.move(rows, shiftKey);
    else if (key === "x" || (key === " " && isFree)) keys.tick();
    else if (key === "Enter" && isFree) keys.open();
    else return;
    event.preventDefault();
    grid.current?.focus({ preventScroll: true });
  });
}
