import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { Search } from "../shell/url_state";
import classes from "./files.module.css";
import { partsOfPath, shownName } from "./names";

/** A folder's path ends in a slash. */
export function FileLink({ path, children }: { path: string; children: ReactNode }) {
  return (
    <Link
      to="."
      search={(before: Search) => ({ ...before, path })}
      activeOptions={{ exact: true }}
      preload={false}
    >
      {children}
    </Link>
  );
}

export function Breadcrumbs({ path }: { path: string }) {
  const parts = partsOfPath(path);
  return (
    <nav className={classes.crumbs} aria-label="Path">
      <ol>
        {["Working directory", ...parts.map(shownName)].map((name, depth) => (
          <li key={depth}>
            {depth === parts.length ? (
              <span className={classes.here} aria-current="location">
                {name}
              </span>
            ) : (
              <FileLink path={[...parts.slice(0, depth), ""].join("/")}>{name}</FileLink>
            )}
          </li>
        ))}
      </ol>
    </nav>
  );
}
