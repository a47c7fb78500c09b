import { Outlet } from "@tanstack/react-router";
import { CloudOff } from "lucide-react";
import { useServerIsAway } from "../api/presence";
import classes from "./shell.module.css";

export function Root() {
  const isAway = useServerIsAway();
  return (
    <div className={classes.root}>
      {isAway && (
        <div className={classes.away} role="alert">
          <CloudOff size={15} aria-hidden />
          <span>
            <b>The server is not answering.</b> What you see may be out of date. Reconnecting…
          </span>
        </div>
      )}
      <Outlet />
    </div>
  );
}
