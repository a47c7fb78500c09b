// The table holds one stretch of the list at a time, so that what it shows is of one moment.

import { useThrottledCallback } from "@mantine/hooks";
import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useState } from "react";
import { api, dataOf } from "../api/client";
import { liveInterval } from "../api/queries";
import type { Schema } from "../api/types";
import type { ListQuery } from "./view";

/** A stretch begins at a multiple of this, and has as many to spare on each side of the screen. */
const step = 25;

export const rowHeights = { wide: 36, phone: 52 };

export interface Stretch extends Schema<"WorkloadList"> {
  offset: number;
  /** Stands for the query that it answers. */
  key: string;
}

export function readList(query: ListQuery, offset: number, limit: number, signal?: AbortSignal) {
  const params = { query: { ...query, offset, limit } };
  return dataOf(api.GET("/api/v1/workloads", { params, signal }));
}

/** Gives the live stretch, and a function to tell of the first row on screen. */
export function useStretch(query: ListQuery): [UseQueryResult<Stretch>, (first: number) => void] {
  const key = JSON.stringify(query);
  const [place, setPlace] = useState({ key, offset: 0 });
  if (place.key !== key) setPlace({ key, offset: 0 });
  const offset = place.key === key ? place.offset : 0;
  const limit = (Math.ceil(window.innerHeight / rowHeights.wide / step) + 3) * step;
  const stretch = useQuery({
    queryKey: ["workloads", key, offset, limit],
    queryFn: async ({ signal }) => ({
      ...(await readList(query, offset, limit, signal)),
      offset,
      key,
    }),
    refetchInterval: liveInterval,
    placeholderData: keepPreviousData,
    // An old stretch would be shown, and then jump.
    gcTime: 0,
  });
  const moveTo = useThrottledCallback((first: number) => {
    const wanted = Math.max(0, Math.floor(first / step) - 1) * step;
    setPlace((before) => (before.offset === wanted ? before : { ...before, offset: wanted }));
  }, 150);
  return [stretch, moveTo];
}
