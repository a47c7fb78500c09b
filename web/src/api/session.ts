// The bearer token. It is no cookie, since a cookie would also go to workloads' ports on this host.

import { useSyncExternalStore } from "react";

const key = "drover.token";
const listeners = new Set<() => void>();

export function currentToken(): string | null {
  return localStorage.getItem(key);
}

/** Null signs out. Other tabs follow. */
export function setToken(token: string | null): void {
  if (token === null) localStorage.removeItem(key);
  else localStorage.setItem(key, token);
  for (const listener of listeners) listener();
}

export function onTokenChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useToken(): string | null {
  return useSyncExternalStore(onTokenChange, currentToken);
}

window.addEventListener("storage", (event) => {
  if (event.key === key || event.key === null) for (const listener of listeners) listener();
});
