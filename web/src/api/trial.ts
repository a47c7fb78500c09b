import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ApiError } from "./errors";

export interface Trial<T> {
  result?: T;
  refusal?: Error;
  /** The answer is still that to an earlier input. */
  isStale: boolean;
}

/**
 * Asks a route that changes nothing about what is being typed, once typing pauses. A refusal is an
 * answer like any other, and stays until the next. A null input asks nothing.
 */
export function useTrial<Input, T>(
  name: string,
  input: Input | null,
  ask: (input: Input, signal: AbortSignal) => Promise<T>,
  interval: number | false = false,
): Trial<T> {
  const latest = JSON.stringify(input);
  const [settled] = useDebouncedValue(latest, 350);
  const query = useQuery({
    queryKey: ["trial", name, settled],
    queryFn: async ({ signal }): Promise<Omit<Trial<T>, "isStale">> => {
      try {
        return input === null ? {} : { result: await ask(input, signal) };
      } catch (error) {
        if (error instanceof ApiError && !error.isAway) return { refusal: error };
        throw error;
      }
    },
    // Only then does `input` belong to the key.
    enabled: latest === settled,
    placeholderData: keepPreviousData,
    refetchInterval: interval,
    gcTime: 0,
  });
  return {
    ...(query.error ? { refusal: query.error } : query.data),
    isStale: latest !== settled || query.isPlaceholderData || query.isPending,
  };
}
