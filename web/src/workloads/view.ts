// What the table shows. All of it is in the URL.

import { useMemo, useState } from "react";
import { parseSearch, useUrlState, type UrlState } from "../shell/url_state";
import { useIsPhone } from "../ui/use_phone";
import { columns, phoneColumns, usualColumns } from "./columns";

/** The list's parameters in the API. */
export type ListQuery = {
  search?: string;
  filterBy?: string;
  sortBy?: string;
  sortOrder?: string;
  deleted?: boolean;
};

export interface View {
  query: ListQuery;
  /** As it was typed. */
  search: string;
  filters: string[];
  /** The ids of the columns that are shown. */
  shown: string[];
  isPhone: boolean;
  /** The workload in the details pane. */
  opened: string | undefined;
  set: UrlState["set"];
  /** Undefined for the usual ones. The choice also holds for later visits. */
  show: (ids: string[] | undefined) => void;
  open: (id: number | undefined, options?: { replace?: boolean }) => void;
}

const storageKey = "drover.workloads.columns";
const own = ["search", "filter", "sortBy", "sortOrder", "deleted", "columns"];
/** Those of the pane's parameters that mean the same for any workload. */
const lasting = ["tab", "metrics", "period"];

export function useView(): View {
  const url = useUrlState();
  const isPhone = useIsPhone();
  // As it was on arriving, so that going back undoes a choice.
  const [remembered] = useState(() => localStorage.getItem(storageKey));
  const deleted = url.get("deleted") === "true";
  const chosen = url.get("columns") ?? remembered;
  const shown = useMemo(() => {
    const usual = isPhone ? phoneColumns : [...usualColumns, deleted && "deletedAt"];
    const wanted = chosen?.split(",") ?? usual;
    return columns.map(({ id }) => id).filter((id) => id === "name" || wanted.includes(id));
  }, [chosen, isPhone, deleted]);
  const filters = url.all("filter");
  return {
    query: {
      search: url.get("search")?.trim() || undefined,
      filterBy: filters.join(",") || undefined,
      sortBy: url.get("sortBy"),
      sortOrder: url.get("sortOrder"),
      deleted: deleted || undefined,
    },
    search: url.get("search") ?? "",
    filters,
    shown,
    isPhone,
    opened: url.get("open"),
    set: url.set,
    show: (ids) => {
      if (ids) localStorage.setItem(storageKey, ids.join(","));
      else localStorage.removeItem(storageKey);
      const usual = remembered ? (isPhone ? phoneColumns : usualColumns) : undefined;
      url.set({ columns: (ids ?? usual)?.join(",") });
    },
    open: (id, options) => {
      const kept = id === undefined ? own : [...own, ...lasting];
      const dropped = Object.keys(parseSearch(location.search)).filter(
        (name) => !kept.includes(name),
      );
      const cleared = Object.fromEntries(dropped.map((name) => [name, undefined]));
      url.set({ ...cleared, open: id?.toString() }, options);
    },
  };
}
