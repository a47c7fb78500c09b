import { useQuery } from "@tanstack/react-query";
import { FolderKanban, Lock } from "lucide-react";
import { useState } from "react";
import { maySubmit, readOnlyNote, useCaller } from "../api/caller";
import { api, dataOf } from "../api/client";
import { useSoftware } from "../api/reads";
import type { Schema, Spec } from "../api/types";
import { shellLine } from "../format/shell";
import { useUrlState } from "../shell/url_state";
import { Empty, Loading } from "../ui/empty";
import { Failure, Loaded } from "../ui/loaded";
import { Page } from "../ui/page";
import { freshKey } from "./draft";
import { FileForm } from "./file_form";
import { isKind, type Kind } from "./kinds";
import { entryOf, kindOf } from "./shaping";
import { SpecForm } from "./spec_form";

/** The spec of the workload to copy, or of the template to begin with. It is read only once. */
function useOriginal(copy?: string, template?: string, project?: string) {
  const [visit] = useState(freshKey);
  return useQuery({
    queryKey: ["original", visit, copy, template, project],
    queryFn: async (): Promise<Spec> => {
      if (copy) {
        return dataOf(api.GET("/api/v1/workloads/{id}/copy", { params: { path: { id: copy } } }));
      }
      if (!template) return {};
      const params = { path: { name: template }, query: { project } };
      return (await dataOf(api.GET("/api/v1/templates/{name}", { params }))).spec;
    },
    staleTime: "static",
    gcTime: 0,
  });
}

function Forms({ entries }: { entries: Schema<"Software">[] }) {
  const url = useUrlState();
  const { projects } = useCaller();
  const [startsOver, setStartsOver] = useState(0);
  const [copy, template, software, project] = ["copy", "template", "software", "project"].map(
    url.get,
  );
  const original = useOriginal(copy, template, project);
  if (original.error)
    return <Failure error={original.error} retry={() => void original.refetch()} />;
  if (!original.data) return <Loading />;

  const pools = url.all("pool");
  const usual = projects.includes("default") ? "default" : projects[0];
  const initial: Spec = {
    project: usual,
    ...original.data,
    ...(project && { project }),
    ...(software && { software }),
    ...(pools.length > 0 && { pools }),
  };
  const asked = url.get("kind");
  const natural = kindOf(copy || template ? initial : (entryOf(software, entries) ?? {}));
  const kind = isKind(asked) && !copy ? asked : natural;
  const name = JSON.stringify([copy, template, software, project, pools]);
  const shared = {
    onKind: (next: Kind) => url.set({ kind: next }, { replace: true }),
    onStartOver: () => setStartsOver(startsOver + 1),
  };
  return kind === "yaml" || kind === "script" ? (
    <FileForm key={`${kind} ${startsOver}`} kind={kind} {...shared} />
  ) : (
    <SpecForm
      key={`${name} ${startsOver}`}
      {...{ name, kind, initial, entries }}
      copy={copy ? { id: copy, original: original.data } : undefined}
      {...shared}
    />
  );
}

export function SubmitPage() {
  const caller = useCaller();
  const copy = useUrlState().get("copy");
  const software = useSoftware();
  return (
    <Page
      title={copy ? `Copy of workload ${copy}` : "New workload"}
      parent={{ title: "Workloads", to: "/workloads" }}
    >
      {maySubmit(caller) ? (
        <Loaded query={software}>{(list) => <Forms entries={list.software} />}</Loaded>
      ) : caller.readOnly ? (
        <Empty icon={Lock} title="Not allowed">
          {readOnlyNote}
        </Empty>
      ) : (
        <Empty
          icon={FolderKanban}
          title="You are not a member of any project"
          command={`drover project add-member PROJECT ${shellLine([caller.name])}`}
        >
          A workload belongs to a project. Ask a project&apos;s administrator to add you.
        </Empty>
      )}
    </Page>
  );
}
