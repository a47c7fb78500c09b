// Who is signed in. These answers only decide which controls to show: the server checks rights.

import { createContext, useContext } from "react";
import type { Schema, Workload } from "./types";

export type Caller = Schema<"CallerReport">;

export const CallerContext = createContext<Caller | null>(null);

/** For any page inside the shell. */
export function useCaller(): Caller {
  const caller = useContext(CallerContext);
  if (!caller) throw new Error("nobody is signed in");
  return caller;
}

/** In place of any other reason why a control is missing. */
export const readOnlyNote = "You are signed in with a read-only token, which can change nothing.";

// What they may see.

function holdsAdministration(caller: Caller, unit: "project" | "department", name?: string | null) {
  return (
    caller.administrator ||
    caller.roles.some((held) => held.role === "administrator" && !!name && held[unit] === name)
  );
}

/** Whether they may see all its members' wallets and entries. */
export function overseesProject(
  caller: Caller,
  project: string,
  department?: string | null,
): boolean {
  return (
    holdsAdministration(caller, "department", department) ||
    holdsAdministration(caller, "project", project)
  );
}

/** Whether they may read its logs, files and variables. */
export function owns(caller: Caller, workload: Pick<Workload, "user">): boolean {
  return caller.administrator || caller.name === workload.user;
}

// What they may change. A read-only token passes none of these.

export function maySubmit(caller: Caller): boolean {
  return !caller.readOnly && caller.projects.length > 0;
}

/** Whether they may change it, write to its files and open a terminal. A viewer may not. */
export function controls(caller: Caller, workload: Pick<Workload, "user">): boolean {
  return maySubmit(caller) && owns(caller, workload);
}

export function administersServer(caller: Caller): boolean {
  return !caller.readOnly && caller.administrator;
}

export function administersDepartment(caller: Caller, department?: string | null): boolean {
  return !caller.readOnly && holdsAdministration(caller, "department", department);
}

export function administersProject(
  caller: Caller,
  project: string,
  department?: string | null,
): boolean {
  return !caller.readOnly && overseesProject(caller, project, department);
}

/** For a caller who fails `maySubmit`. */
export function whyNotSubmit({ readOnly }: Caller): string {
  return readOnly
    ? readOnlyNote
    : "To run a workload, ask an administrator to make you a member of a project.";
}
