import type { ReactNode } from "react";
import type { Workload } from "../api/types";
import { sentence } from "../api/errors";
import { Prose } from "../ui/prose";
import { PhaseStatus, Tag } from "../ui/status";
import { Time } from "../ui/time";
import { briefOf } from "../workloads/reasons";
import { WhyPending } from "../workloads/why_pending";
import classes from "./details.module.css";
import { TabLink } from "./tab_link";

/** Where a workload stands, and why. `actions` come before the why, whose height changes. */
export function Summary({ workload, actions }: { workload: Workload; actions?: ReactNode }) {
  const { id, index, phase, message, deletedAt } = workload;
  const brief = briefOf(workload);
  const isService = workload.type === "inference";
  return (
    <div className={classes.summary} role="group" aria-label="Status and reason">
      <div className={classes.standing}>
        {deletedAt ? <Tag>Deleted</Tag> : <PhaseStatus phase={phase} />}
        {brief && !deletedAt && <Tag>{brief}</Tag>}
        <span className={classes.origin}>
          {index !== null && (
            <>
              {isService ? "Replica" : "Run"} {index} of{" "}
              <TabLink id={String(id)} tab="runs">
                {workload.name}
              </TabLink>
              {" · "}
            </>
          )}
          <span className={classes.type}>{workload.type}</span> · {workload.project} ·{" "}
          {workload.user} · <Time at={deletedAt ?? workload.createdAt} />
        </span>
      </div>
      <div className={classes.actions}>{actions}</div>
      {phase === "Pending" ? (
        <div className={classes.why} tabIndex={0} role="group" aria-label="Why it waits">
          <WhyPending workload={workload} />
        </div>
      ) : (
        message && (
          <div className={classes.why}>
            <Prose text={sentence(message)} />
          </div>
        )
      )}
    </div>
  );
}
