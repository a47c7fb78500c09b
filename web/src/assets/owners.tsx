// Whom a secret, a data source or a template belongs to.

import { Text } from "@mantine/core";
import { administersDepartment, administersProject, maySubmit, useCaller } from "../api/caller";
import { useDepartments, useProjects } from "../api/reads";

/** With neither, it is the caller's own. */
export interface Owner {
  project?: string | null;
  department?: string | null;
}

export function ownerText({ project, department }: Owner): string {
  return project ? `Project ${project}` : department ? `Department ${department}` : "You";
}

export function OwnerName({ project, department }: Owner) {
  return project || department ? (
    <>
      {project ?? department}{" "}
      <Text span c="dimmed" size="xs">
        {project ? "project" : "department"}
      </Text>
    </>
  ) : (
    "You"
  );
}

/** The owners whose assets the caller may change. `self` has at most one. */
export function useKeptOwners() {
  const caller = useCaller();
  const projects = (useProjects().data?.projects ?? [])
    .filter(({ name, department }) => administersProject(caller, name, department))
    .map(({ name }): Owner => ({ project: name }));
  const departments = (useDepartments().data?.departments ?? [])
    .filter(({ name }) => administersDepartment(caller, name))
    .map(({ name }): Owner => ({ department: name }));
  const self: Owner[] = maySubmit(caller) ? [{}] : [];
  const kept = new Set([...self, ...projects, ...departments].map(ownerText));
  return { self, projects, departments, keeps: (owner: Owner) => kept.has(ownerText(owner)) };
}
