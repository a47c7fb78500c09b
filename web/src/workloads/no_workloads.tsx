import { Button } from "@mantine/core";
import { Layers, SearchX, Trash2 } from "lucide-react";
import { maySubmit, useCaller, whyNotSubmit } from "../api/caller";
import { Empty } from "../ui/empty";
import { LinkButton } from "../ui/link_button";
import type { View } from "./view";

export function NoWorkloads({ view: { query, set } }: { view: View }) {
  const caller = useCaller();
  if (query.search || query.filterBy) {
    const clear = () => set({ search: undefined, filter: undefined });
    return (
      <Empty
        icon={SearchX}
        title="No workload matches"
        action={
          <Button variant="default" onClick={clear}>
            Clear search and filters
          </Button>
        }
      >
        A search looks at the name, ID, user, project, labels, image and command.
      </Empty>
    );
  }
  if (query.deleted) {
    return (
      <Empty icon={Trash2} title="No deleted workloads">
        The record of a deleted workload stays here for a time, without its logs and files.
      </Empty>
    );
  }
  if (!maySubmit(caller)) {
    return (
      <Empty icon={Layers} title="No workloads yet">
        {whyNotSubmit(caller)}
      </Empty>
    );
  }
  return (
    <Empty
      icon={Layers}
      title="No workloads yet"
      command="drover submit -- python train.py"
      action={<LinkButton to="/workloads/new">Create a workload</LinkButton>}
    >
      A workload is a job, a notebook or a model server. It waits its turn, runs, and keeps its logs
      and files here.
    </Empty>
  );
}
