import { Button, Stack } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { Download, X } from "lucide-react";
import { useState } from "react";
import { administersProject, useCaller } from "../api/caller";
import { api } from "../api/client";
import { download } from "../api/passes";
import { useChange, useRead } from "../api/queries";
import { useProjects } from "../api/reads";
import type { Schema } from "../api/types";
import { FormDialog } from "../ui/form_dialog";
import { IconButton } from "../ui/icon_button";
import { Loaded } from "../ui/loaded";
import { Section } from "../ui/page";
import { Time } from "../ui/time";
import { searchOf } from "./advice_url";
import { Charts, Points, ProfileStatus } from "./profile_figures";

type Profile = Schema<"Profile">;

export function ProfileView({ id, onClose }: { id: string; onClose: () => void }) {
  const caller = useCaller();
  const projects = useProjects().data?.projects ?? [];
  const [isStopping, setStopping] = useState(false);
  const params = { path: { id } };
  const query = useRead(["profile", id], (signal) => api.GET("/api/v1/profiles/{id}", { params, signal }), { live: true });
  const stop = useChange(() => api.POST("/api/v1/profiles/{id}/stop", { params }), {
    quiet: true,
    onDone: () => setStopping(false),
  });
  const resume = useChange(() => api.POST("/api/v1/profiles/{id}/resume", { params }));
  const mayResume = ({ runs, user }: Profile) => user === caller.name && runs.failed + runs.stopped > 0;
  const mayStop = ({ runs, user, project }: Profile) =>
    runs.pending + runs.running > 0 &&
    (user === caller.name ||
      administersProject(caller, project, projects.find(({ name }) => name === project)?.department));
  const view = (profile: Profile) => (
    <Section
      title={profile.name}
      note={
        <>
          <ProfileStatus runs={profile.runs} />
          {profile.expectedEnd && <>, ends <Time at={profile.expectedEnd} /></>}
        </>
      }
      actions={
        <>
          {mayStop(profile) && (
            <Button variant="default" onClick={() => setStopping(true)}>
              Stop
            </Button>
          )}
          {mayResume(profile) && (
            <Button variant="default" loading={resume.isPending} onClick={() => resume.mutate()}>
              Run the rest again
            </Button>
          )}
          {profile.runs.completed > 0 && (
            <Button
              variant="default"
              renderRoot={(props) => <Link {...props} to="/advisor" search={adviceFrom(profile)} />}
            >
              Advise by it
            </Button>
          )}
          <IconButton icon={Download} label="Download as CSV" onClick={() => download(`/api/v1/profiles/${profile.id}/points.csv`, `${profile.name}.csv`)} />
          <IconButton icon={X} label="Close the profile" onClick={onClose} />
        </>
      }
    >
      <Stack>
        <Points profile={profile} />
        <Charts profile={profile} />
      </Stack>
    </Section>
  );
  return (
    <>
      <Loaded query={query}>{view}</Loaded>
      {isStopping && (
        <FormDialog title="Stop the profile?" action="Stop" danger change={stop} onSubmit={stop.mutate} onClose={() => setStopping(false)}>
          Its runs that have not ended are stopped. What has been measured stays.
        </FormDialog>
      )}
    </>
  );
}

/** For a job of the first size that it has measured. */
function adviceFrom({ name, project, points }: Profile) {
  const { gpus, cpus } = points.find(({ seconds }) => seconds !== null)?.resources ?? {};
  return searchOf({ benchmark: name, project, job: { gpus, cpus } });
}
