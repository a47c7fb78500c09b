import { Button } from "@mantine/core";
import { SquareTerminal } from "lucide-react";
import { useCallback, useRef, useState, type ReactNode } from "react";
import { sentence } from "../api/errors";
import { workloadKey, type Pod } from "../api/types";
import type { TabProps } from "../details/tab_props";
import {
  Choice,
  ChoiceBar,
  ContainerChoice,
  containerOf,
  partsOf,
  podOptions,
} from "../logs/choice_bar";
import { hasEnded, OwnersOnly } from "../logs/owners_only";
import { OneRun } from "../logs/run_choice";
import { useUrlState } from "../shell/url_state";
import { Empty } from "../ui/empty";
import { Prose } from "../ui/prose";
import { Status } from "../ui/status";
import type { Standing } from "./session";
import classes from "./terminal.module.css";
import { TerminalView } from "./terminal_view";

export function TerminalTab({ workload, pods }: TabProps) {
  return (
    <OwnersOnly workload={workload} deed="open a terminal in it" changes>
      <OneRun workload={workload} pods={pods}>
        {(run, choice) => (
          <RunTerminal key={workloadKey(run)} workload={run} pods={pods} runChoice={choice} />
        )}
      </OneRun>
    </OwnersOnly>
  );
}

function RunTerminal({ workload, pods: names, runChoice }: TabProps & { runChoice: ReactNode }) {
  const url = useUrlState();
  const id = workloadKey(workload);
  const { phase, reason } = workload;
  const isOpen = ["Running", "Debugging", "Degraded"].includes(phase) && reason !== "Suspended";
  const pods = workload.pods.filter(({ name }) => names?.includes(name) ?? true);
  const pod = pods.find(({ rank }) => rank === partsOf(url.get("pod"))?.rank) ?? pods[0];
  // What was on the screen stays when its pod ends.
  const [entered, setEntered] = useState<string>();
  if (isOpen && pod && entered !== pod.name) setEntered(pod.name);

  if (!pod || entered !== pod.name) {
    return (
      <>
        {runChoice && <ChoiceBar>{runChoice}</ChoiceBar>}
        <Empty icon={SquareTerminal} title="No pod is running" command={`drover shell ${id}`}>
          {hasEnded(phase) && reason !== "Held"
            ? "It has ended. Run it again to open a terminal; its logs and files are still here."
            : `A terminal opens here once it runs. ${sentence(workload.message)}`}
        </Empty>
      </>
    );
  }

  const container = containerOf([pod], url.get("container"));
  const choose = (changes: Record<string, string>) => url.set(changes, { replace: true });
  return (
    <Shell key={`${pod.name}/${container}`} {...{ id, pod, container, isOpen }}>
      {runChoice}
      <Choice
        label="Pod"
        data={podOptions(pods)}
        value={pod.name}
        onChange={(name) => choose({ pod: name })}
      />
      <ContainerChoice
        pods={[pod]}
        value={container}
        onChange={(name) => choose({ container: name })}
      />
    </Shell>
  );
}

interface ShellProps {
  id: string;
  pod: Pod;
  container?: string;
  /** Whether the pod can still be entered. */
  isOpen: boolean;
  /** The menus. */
  children: ReactNode;
}

function Shell({ id, pod, container, isOpen, children }: ShellProps) {
  const [standing, setStanding] = useState<Standing>({ is: "connecting" });
  const [session, setSession] = useState(0);
  const button = useRef<HTMLButtonElement>(null);
  const leave = useCallback(() => button.current?.focus(), []);
  const isOver = "why" in standing;

  const toggle = () => {
    setSession(session + 1);
    setStanding(isOver ? { is: "connecting" } : { is: "ended", why: "You closed the shell." });
  };

  return (
    <>
      <ChoiceBar>
        {children}
        <Button
          ref={button}
          className={classes.action}
          variant={isOver ? "filled" : "default"}
          disabled={isOver && !isOpen}
          onClick={toggle}
        >
          {isOver ? "Reconnect" : "Disconnect"}
        </Button>
      </ChoiceBar>
      <TerminalView
        {...{ id, container }}
        pod={pod.name}
        session={isOver ? undefined : session}
        onStanding={setStanding}
        onLeave={leave}
      />
      <div className={classes.foot}>
        <span className={classes.standing} role="status" aria-label="Session">
          {standing.is === "connecting" && <Status hollow>Connecting</Status>}
          {standing.is === "open" && <Status tone="good">Connected</Status>}
          {isOver && (
            <>
              <Status tone={standing.is === "failed" ? "bad" : "plain"}>Disconnected</Status>
              <Prose text={standing.why} /> {!isOpen && "Its pod no longer runs."}
            </>
          )}
        </span>
        {!isOver && (
          <span className={classes.keys}>
            <kbd>Shift+Esc</kbd> leaves the terminal
          </span>
        )}
      </div>
    </>
  );
}
