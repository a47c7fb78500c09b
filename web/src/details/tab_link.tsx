import { Link, useLocation } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { Search } from "../shell/url_state";

/** What tabs keep in the URL that has a meaning only for one workload, or one part of it. */
export const noChoices: Search = {
  pod: undefined,
  container: undefined,
  attempt: undefined,
  run: undefined,
  path: undefined,
  zoom: undefined,
  runPage: undefined,
};

interface Props {
  /** Such as "12", or "12_7". */
  id: string;
  tab?: string;
  pod?: string;
  className?: string;
  "aria-label"?: string;
  children: ReactNode;
}

/** Opens a workload's tab in the view that is on screen: the pane, the page or the structure. */
export function TabLink({ id, tab, pod, ...rest }: Props) {
  const path = useLocation({ select: ({ pathname }) => pathname });
  const isTable = path === "/workloads";
  const isStructure = path === `/workloads/${id}/structure`;
  const stays = isTable || isStructure;
  return (
    <Link
      to={stays ? path : `/workloads/${id}`}
      search={(before: Search) => ({
        ...(stays && before),
        ...noChoices,
        open: isTable ? id : undefined,
        tab,
        pod,
      })}
      replace={isStructure}
      {...rest}
    />
  );
}
