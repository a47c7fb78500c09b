import { useEffect, useState } from "react";
import { useCaller } from "../api/caller";

interface Kept<Value> {
  value: Value;
  /** It changes with each edit, so that only a repeat of the same request is taken for one. */
  idempotencyKey: string;
}

export interface Draft<Value> extends Kept<Value> {
  update: (change: (before: Value) => Value) => void;
  isEdited: boolean;
  forget: () => void;
}

/** crypto.randomUUID is missing from a page on plain HTTP. */
export function freshKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** What is being written, kept for as long as the browser's tab is. */
export function useDraft<Value>(name: string, initial: Value): Draft<Value> {
  const place = `drover.draft.${JSON.stringify([useCaller().name, name])}`;
  const [state, setState] = useState(() => {
    const kept = JSON.parse(sessionStorage.getItem(place) ?? "null") as Kept<Value> | null;
    return { value: initial, idempotencyKey: freshKey(), ...kept, isEdited: kept !== null };
  });
  useEffect(() => {
    if (!state.isEdited) return;
    try {
      sessionStorage.setItem(place, JSON.stringify(state));
    } catch {
      // It is too large to keep, and an older one must not come back in its place.
      sessionStorage.removeItem(place);
    }
  }, [place, state]);
  return {
    ...state,
    update: (change) =>
      setState(({ value }) => ({
        value: change(value),
        idempotencyKey: freshKey(),
        isEdited: true,
      })),
    forget: () => sessionStorage.removeItem(place),
  };
}
