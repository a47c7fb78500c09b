import { Button } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { Search } from "../shell/url_state";

interface Props {
  to: string;
  search?: Search;
  children: ReactNode;
}

/** A link that looks like a secondary button. */
export function LinkButton({ to, search, children }: Props) {
  return (
    <Button variant="default" renderRoot={(props) => <Link to={to} search={search} {...props} />}>
      {children}
    </Button>
  );
}
