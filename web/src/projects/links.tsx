import { Link } from "@tanstack/react-router";
import { useCaller } from "../api/caller";

export function ProjectLink({ name }: { name: string }) {
  return <Link to={`/projects/${encodeURIComponent(name)}`}>{name}</Link>;
}

export function DepartmentLink({ name }: { name: string }) {
  return <Link to={`/departments/${encodeURIComponent(name)}`}>{name}</Link>;
}

/** Only an administrator has a page to go to. */
export function UserLink({ name }: { name: string }) {
  if (!useCaller().administrator) return name;
  return <Link to={`/users/${encodeURIComponent(name)}`}>{name}</Link>;
}
