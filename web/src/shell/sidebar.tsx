import { Link } from "@tanstack/react-router";
import { Search } from "lucide-react";
import { useCaller } from "../api/caller";
import { Brand } from "./brand";
import { placesFor } from "./places";
import classes from "./shell.module.css";
import { UserMenu } from "./user_menu";

export function Sidebar({ onSearch, onLeave }: { onSearch: () => void; onLeave: () => void }) {
  return (
    <nav className={classes.sidebar} aria-label="Main">
      <div className={classes.head}>
        <Brand />
      </div>
      <div className={classes.places}>
        <button type="button" className={classes.item} onClick={onSearch}>
          <Search size={15} aria-hidden />
          Go to…
          <kbd aria-hidden>{navigator.userAgent.includes("Mac") ? "⌘K" : "Ctrl K"}</kbd>
        </button>
        {placesFor(useCaller()).map(({ title, places }) => (
          <div key={title}>
            {title && <div className={classes.group}>{title}</div>}
            {places.map(({ title, to, icon: Icon }) => (
              <Link key={to} to={to} className={classes.item} onClick={onLeave}>
                <Icon size={15} aria-hidden />
                {title}
              </Link>
            ))}
          </div>
        ))}
      </div>
      <UserMenu onLeave={onLeave} />
    </nav>
  );
}
