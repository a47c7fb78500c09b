// The menus by which the tabs that reach into a workload choose a run, a pod and a container.

import { Select, type SelectProps } from "@mantine/core";
import type { ReactNode } from "react";
import type { Pod } from "../api/types";
import classes from "./choice_bar.module.css";

export function ChoiceBar({ children }: { children: ReactNode }) {
  return <div className={classes.bar}>{children}</div>;
}

interface Props extends Omit<SelectProps, "label" | "onChange"> {
  label: string;
  onChange: (value: string) => void;
}

/** A menu with its label inside. */
export function Choice({ label, onChange, ...rest }: Props) {
  return (
    <Select
      aria-label={label}
      className={classes.choice}
      classNames={{ section: classes.section }}
      leftSection={<span className={classes.name}>{label}</span>}
      leftSectionWidth={Math.round(label.length * 6.2) + 21}
      leftSectionPointerEvents="none"
      allowDeselect={false}
      checkIconPosition="right"
      comboboxProps={{ width: "max-content", position: "bottom-start" }}
      scrollAreaProps={{ miw: 150, viewportProps: { tabIndex: 0 } }}
      onChange={(value) => value !== null && onChange(value)}
      {...rest}
    />
  );
}

export function podOptions(pods: readonly Pod[]) {
  return pods.map(({ name, role }) => ({
    value: name,
    label: pods.some((other) => other.role !== role) ? `${name} (${role})` : name,
  }));
}

/** The one that is asked for if the pods have it, or else the main one; none on the host. */
export function containerOf(pods: readonly Pod[], asked?: string): string | undefined {
  const names = pods.flatMap((pod) => pod.containers);
  return names.find((name) => name === asked) ?? names[0];
}

interface ContainerProps {
  pods: readonly Pod[];
  value?: string;
  onChange: (container: string) => void;
}

export function ContainerChoice({ pods, value, onChange }: ContainerProps) {
  const names = [...new Set(pods.flatMap((pod) => pod.containers))];
  return value === undefined ? null : (
    <Choice label="Container" data={names} value={value} onChange={onChange} />
  );
}

/** The parts of a pod's name, such as "12_7-1-0". */
export function partsOf(pod = "") {
  const [, index, attempt, rank] = /^\d+(?:_(\d+))?-(\d+)-(\d+)$/.exec(pod) ?? [];
  return attempt ? { index, attempt: Number(attempt), rank: Number(rank) } : undefined;
}
