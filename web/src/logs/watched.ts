import { useSyncExternalStore } from "react";

/** An object that changes in place, and has its components drawn again at most once in a frame. */
export class Watched {
  private version = 0;
  private frame = 0;
  private readonly listeners = new Set<() => void>();

  readonly subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  readonly snapshot = () => this.version;

  protected changed(): void {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.version++;
      for (const listener of this.listeners) listener();
    });
  }
}

export function useWatched(watched: Watched): void {
  useSyncExternalStore(watched.subscribe, watched.snapshot);
}
