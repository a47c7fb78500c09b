import { Text } from "@mantine/core";
import { maySubmit, useCaller, whyNotSubmit } from "../api/caller";
import { CodeBlock } from "../ui/code_block";
import { LinkButton } from "../ui/link_button";
import { Section } from "../ui/page";
import { Callout } from "../ui/status";
import classes from "./overview.module.css";

const steps = [
  {
    title: "Run a job",
    text: "Any command or job script. It waits for room, runs, and keeps its output.",
    command: "drover submit -- python train.py",
    action: "New batch job",
    link: { to: "/workloads/new", search: { kind: "batch" } },
  },
  {
    title: "Open a notebook",
    text: "JupyterLab or VS Code in your browser. Stop it, and your files stay.",
    command: "drover submit --software jupyterlab",
    action: "New workspace",
    link: { to: "/workloads/new", search: { kind: "workspace" } },
  },
  {
    title: "Share this server",
    text: "Give each team a project, with its own members, quota and credit.",
    command: "drover project create vision",
    action: "Go to projects",
    link: { to: "/projects" },
    isForAdministrators: true,
  },
];

export function FirstSteps() {
  const caller = useCaller();
  if (!maySubmit(caller)) {
    return <Callout>No workloads yet. {whyNotSubmit(caller)}</Callout>;
  }
  return (
    <Section title="Get started" note="You have no workloads yet">
      <div className={classes.steps}>
        {steps
          .filter(({ isForAdministrators }) => caller.administrator || !isForAdministrators)
          .map(({ title, text, command, action, link }) => (
            <div key={title}>
              <h3>{title}</h3>
              <Text c="dimmed">{text}</Text>
              <CodeBlock label={`command to ${title.toLowerCase()}`} text={command} />
              <LinkButton {...link}>{action}</LinkButton>
            </div>
          ))}
      </div>
    </Section>
  );
}
