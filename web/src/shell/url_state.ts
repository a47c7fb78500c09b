import { useNavigate, useSearch } from "@tanstack/react-router";
import { useCallback, useMemo } from "react";

/** A URL's query. Every value is text, and a name that is repeated has a list. */
export type Search = Record<string, string | string[] | undefined>;

export function parseSearch(text: string): Search {
  const parameters = new URLSearchParams(text);
  return Object.fromEntries(
    [...new Set(parameters.keys())].map((name) => {
      const values = parameters.getAll(name);
      return [name, values.length === 1 ? values[0] : values];
    }),
  );
}

export function stringifySearch(search: Search): string {
  const pairs = Object.entries(search).flatMap(([name, values]) =>
    [values ?? []]
      .flat()
      .filter((value) => value !== "")
      .map((value) => [name, value]),
  );
  return pairs.length > 0 ? `?${new URLSearchParams(pairs).toString()}` : "";
}

export interface UrlState {
  get: (name: string) => string | undefined;
  all: (name: string) => string[];
  /** Changes these and keeps the rest; undefined removes one. `replace` adds no step to history. */
  set: (changes: Search, options?: { replace?: boolean }) => void;
}

/** The state that a page keeps in its URL. */
export function useUrlState(): UrlState {
  const search: Search = useSearch({ strict: false });
  const navigate = useNavigate();
  const set = useCallback<UrlState["set"]>(
    (changes, options) =>
      void navigate({
        to: ".",
        search: (before: Search) => ({ ...before, ...changes }),
        ...options,
      }),
    [navigate],
  );
  return useMemo(() => {
    const all = (name: string) => [search[name] ?? []].flat();
    return { get: (name) => all(name)[0], all, set };
  }, [search, set]);
}
