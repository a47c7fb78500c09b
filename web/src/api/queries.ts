import {
  keepPreviousData,
  QueryClient,
  useMutation,
  useQuery,
  type UseMutationResult,
  type UseQueryResult,
} from "@tanstack/react-query";
import { notifyDone, notifyFailure } from "../ui/notify";
import { dataOf, type Reply } from "./client";
import { ApiError } from "./errors";
import { onTokenChange } from "./session";

/** How often what is on screen is read again, while its tab is visible. */
export const liveInterval = 2000;

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      staleTime: 1000,
      retry: (failures, error) => error instanceof ApiError && error.isAway && failures < 5,
    },
    // A change must not wait for the server's return, and then happen unasked.
    mutations: { networkMode: "always" },
  },
});

onTokenChange(() => queryClient.clear());

interface ReadOptions {
  /** Read it again and again; a number is the interval in milliseconds. */
  live?: boolean | number;
  enabled?: boolean;
  /** Show the last key's data until the new key's has come. */
  keepPrevious?: boolean;
}

/** `key` must hold all that `read` depends on. Reads with the same key are shared. */
export function useRead<T>(
  key: readonly unknown[],
  read: (signal: AbortSignal) => Reply<T>,
  { live = false, enabled = true, keepPrevious = false }: ReadOptions = {},
): UseQueryResult<T> {
  return useQuery({
    queryKey: key,
    queryFn: ({ signal }) => dataOf(read(signal)),
    refetchInterval: live === true ? liveInterval : live,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
    enabled,
  });
}

interface ChangeOptions<T, Input> {
  /** The notice of success. */
  done?: string | ((result: T, input: Input) => string);
  onDone?: (result: T, input: Input) => void;
  /** The caller shows `error` itself, as a form does. Otherwise it becomes a notice. */
  quiet?: boolean;
}

export type Change<T, Input = void> = UseMutationResult<T, Error, Input>;

function warningsOf(result: unknown): string[] {
  const warnings = result && typeof result === "object" && "warnings" in result && result.warnings;
  return Array.isArray(warnings) ? warnings.map(String) : [];
}

/** Makes a change, tells of the reply's warnings, and has all that is on screen read again. */
export function useChange<T, Input = void>(
  change: (input: Input) => Reply<T>,
  { done, onDone, quiet = false }: ChangeOptions<T, Input> = {},
): Change<T, Input> {
  return useMutation({
    mutationFn: (input) => dataOf(change(input)),
    onSuccess: (result, input) => {
      notifyDone(typeof done === "function" ? done(result, input) : done, warningsOf(result));
      onDone?.(result, input);
    },
    onError: (error) => {
      if (!quiet) notifyFailure(error);
    },
    onSettled: () => void queryClient.invalidateQueries(),
  });
}
