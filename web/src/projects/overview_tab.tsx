import type { Schema } from "../api/types";
import { formatMoney, formatNumber } from "../format/quantities";
import { Facts, Stat } from "../ui/figures";
import { Section } from "../ui/page";
import { DepartmentLink } from "./links";
import { Money } from "./money";
import { useCredit } from "./reads";
import { GpuStats, SharesTable } from "./shares";
import type { Project } from "./unit";

function ruleText({ action = "stop", after, warnBefore, types = [] }: Schema<"IdleGpuRule">) {
  return [
    `${action === "stop" ? "Stopped" : "Preempted"} after ${after}`,
    warnBefore && `with a warning ${warnBefore} before`,
    types.length > 0 && `only for ${types.join(" and ")}`,
  ]
    .filter(Boolean)
    .join(", ");
}

export function ProjectFacts({ project }: { project: Project }) {
  return (
    <Facts
      items={[
        ["Department", project.department ? <DepartmentLink name={project.department} /> : "None"],
        ["Weight", formatNumber(project.weight, 3)],
        ["Rank", project.rank],
        ["Idle GPUs", project.idleGpus ? ruleText(project.idleGpus) : "Left alone"],
        ["Slurm account", project.slurmAccount],
        ["Namespace", project.namespace],
        ["Pod security", project.podSecurity],
      ]}
    />
  );
}

export function OverviewTab({ project }: { project: Project }) {
  const credit = useCredit(project.name).data;
  return (
    <>
      <GpuStats unit={project}>
        <Stat
          label="Balance"
          value={credit ? <Money amount={credit.balance} /> : "…"}
          note={credit && `${formatMoney(credit.spentThisMonth)} spent this month`}
        />
      </GpuStats>
      <Section title="Pools">
        <SharesTable unit={project} />
      </Section>
      <Section title="Details">
        <ProjectFacts project={project} />
      </Section>
    </>
  );
}
