// Whether the server answers. While it does not, queries pause and keep what they have.

import { onlineManager } from "@tanstack/react-query";
import { useSyncExternalStore } from "react";

const patience = 5000;
let isProbing = false;

// The browser's own idea of being online says nothing about a server on loopback or a tunnel.
onlineManager.setEventListener(() => undefined);

async function answers(): Promise<boolean> {
  try {
    return (await fetch("/healthz", { cache: "no-store", signal: AbortSignal.timeout(patience) }))
      .ok;
  } catch {
    return false;
  }
}

/** Checks on the server, and if it is away goes on until it is back. */
export async function doubtServer(): Promise<void> {
  if (isProbing) return;
  isProbing = true;
  for (let pause = 500; !(await answers()); pause = Math.min(pause * 1.5, 3000)) {
    onlineManager.setOnline(false);
    await new Promise((resume) => setTimeout(resume, pause));
  }
  isProbing = false;
  onlineManager.setOnline(true);
}

export function useServerIsAway(): boolean {
  return useSyncExternalStore(
    (listener) => onlineManager.subscribe(listener),
    () => !onlineManager.isOnline(),
  );
}
