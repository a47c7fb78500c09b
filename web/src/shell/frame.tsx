import { Burger } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { Outlet } from "@tanstack/react-router";
import { lazy, Suspense, useRef, useState } from "react";
import { Brand } from "./brand";
import classes from "./shell.module.css";
import { Sidebar } from "./sidebar";

const Palette = lazy(async () => ({ default: (await import("./palette")).Palette }));

/** What stands around every page. On a phone, the sidebar takes the page's place while it is open. */
export function Frame() {
  const [isMenuOpen, setMenuOpen] = useState(false);
  const [isSearching, setSearching] = useState(false);
  const main = useRef<HTMLElement>(null);
  const search = () => {
    setMenuOpen(false);
    setSearching(true);
  };
  // In a terminal, which is a textarea, Ctrl+K belongs to the shell.
  useHotkeys([["mod+K", search]], ["TEXTAREA"]);
  return (
    <div className={classes.frame} data-menu={isMenuOpen || undefined}>
      <button type="button" className={classes.skip} onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <header className={classes.bar}>
        <Burger
          size="sm"
          aria-label="Menu"
          aria-expanded={isMenuOpen}
          opened={isMenuOpen}
          onClick={() => setMenuOpen(!isMenuOpen)}
        />
        <Brand />
      </header>
      <Sidebar onSearch={search} onLeave={() => setMenuOpen(false)} />
      <main ref={main} className={classes.main} tabIndex={-1}>
        <Outlet />
      </main>
      <Suspense>{isSearching && <Palette onClose={() => setSearching(false)} />}</Suspense>
    </div>
  );
}
