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

export function maySubmit(caller: Caller): boolean {
  return caller.projects.length > 0;
}

export function administersDepartment(caller: Caller, department?: string | null): boolean {
  return (
    caller.administrator ||
    caller.roles.some(
      (held) => held.role === "administrator" && !!department && held.department === department,
    )
  );
}

export function administersProject(
  caller: Caller,
  project: string,
  department?: string | null,
): boolean {
  return (
    administersDepartment(caller, department) ||
    caller.roles.some((held) => held.role === "administrator" && held.project === project)
  );
}

/** Whether they may have its logs, files and terminal, and control it. */
export function owns(caller: Caller, workload: Pick<Workload, "user">): boolean {
  return caller.administrator || caller.name === workload.user;
}
