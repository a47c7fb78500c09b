import { Button } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Lock, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError, explain } from "../api/errors";
import { Empty, Loading } from "./empty";

export function Failure({ error, retry }: { error: unknown; retry?: () => void }) {
  const status = error instanceof ApiError ? error.status : 0;
  const [icon, title] =
    status === 403
      ? [Lock, "Not allowed"]
      : status === 404
        ? [SearchX, "Not found"]
        : [CircleAlert, "This could not be loaded"];
  const mayPass = status === 0 || status >= 429;
  return (
    <Empty
      icon={icon}
      title={title}
      action={
        retry &&
        mayPass && (
          <Button variant="default" onClick={retry}>
            Try again
          </Button>
        )
      }
    >
      {explain(error)}
    </Empty>
  );
}

interface Props<T> {
  query: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}

/** Shows a read's data. Old data outlasts a passing failure, but not a refusal. */
export function Loaded<T>({ query, children }: Props<T>) {
  const { data, error } = query;
  const isRefused = error instanceof ApiError && [403, 404].includes(error.status);
  if (data !== undefined && !isRefused) return children(data);
  return error ? <Failure error={error} retry={() => void query.refetch()} /> : <Loading />;
}
