import type { Schema } from "../api/types";
import type { Unit } from "./unit";

export type Role = Schema<"RoleReport">["role"];

export const roleTitles: Record<Role, string> = {
  administrator: "Administrator",
  member: "Member",
  viewer: "Viewer",
};

export interface Holder {
  user: string;
  role: Role;
  /** The department whose role this is, in one of its projects. */
  through?: string;
}

export function holdersIn(unit: Unit, through?: string): Holder[] {
  const roles = new Map<string, Role>();
  for (const user of unit.viewers) roles.set(user, "viewer");
  for (const user of "members" in unit ? unit.members : []) roles.set(user, "member");
  for (const user of unit.administrators) roles.set(user, "administrator");
  return [...roles]
    .map(([user, role]) => ({ user, role, through }))
    .sort((one, other) => one.user.localeCompare(other.user));
}
