import { Button, Stack } from "@mantine/core";
import { Download, X } from "lucide-react";
import { useState } from "react";
import { administersProject, maySubmit, useCaller } from "../api/caller";
import { api } from "../api/client";
import { download } from "../api/passes";
import { useChange, useRead } from "../api/queries";
import { useProjects } from "../api/reads";
import type { Schema } from "../api/types";
import { ConfirmDialog } from "../ui/confirm_dialog";
import { IconButton } from "../ui/icon_button";
import { LinkButton } from "../ui/link_button";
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
  const query = useRead(
    ["profile", id],
    (signal) => api.GET("/api/v1/profiles/{id}", { params, signal }),
    { live: true },
  );
  const resume = useChange(() => api.POST("/api/v1/profiles/{id}/resume", { params }));
  const isOwn = (user: string) => user === caller.name && maySubmit(caller);
  const mayResume = ({ runs, user }: Profile) => isOwn(user) && runs.failed + runs.stopped > 0;
  const mayStop = ({ runs, user, project }: Profile) =>
    runs.pending + runs.running > 0 &&
    (isOwn(user) ||
      administersProject(
        caller,
        project,
        projects.find(({ name }) => name === project)?.department,
      ));
  const view = (profile: Profile) => (
    <Section
      title={profile.name}
      note={
        <>
          <ProfileStatus runs={profile.runs} />
          {profile.expectedEnd && (
            <>
              , ends <Time at={profile.expectedEnd} />
            </>
          )}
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
            <LinkButton to="/advisor" search={adviceFrom(profile)}>
              Advise by it
            </LinkButton>
          )}
          <IconButton
            icon={Download}
            label="Download as CSV"
            onClick={() =>
              download(`/api/v1/profiles/${profile.id}/points.csv`, `${profile.name}.csv`)
            }
          />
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
        <ConfirmDialog
          title="Stop the profile?"
          action="Stop"
          send={() => api.POST("/api/v1/profiles/{id}/stop", { params })}
          onClose={() => setStopping(false)}
        >
          Its runs that have not ended are stopped. What has been measured stays.
        </ConfirmDialog>
      )}
    </>
  );
}

/** For a job of the first size that it has measured. */
function adviceFrom({ name, project, points }: Profile) {
  const { gpus, cpus } = points.find(({ seconds }) => seconds !== null)?.resources ?? {};
  return searchOf({ benchmark: name, project, job: { gpus, cpus } });
}
