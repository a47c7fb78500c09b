import { Button } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { Timer } from "lucide-react";
import { useState } from "react";
import { maySubmit, useCaller } from "../api/caller";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import { formatMoney } from "../format/quantities";
import { useUrlState } from "../shell/url_state";
import { DataTable } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { Loaded } from "../ui/loaded";
import { Section } from "../ui/page";
import { Time } from "../ui/time";
import { ProfileDialog } from "./profile_dialog";
import { axisNouns, ProfileStatus } from "./profile_figures";
import { ProfileView } from "./profile_view";

export function Profiles() {
  const url = useUrlState();
  const caller = useCaller();
  const [isStarting, setStarting] = useState(false);
  const profiles = useRead(
    ["profiles"],
    (signal) => api.GET("/api/v1/profiles", { params: { query: { limit: 100 } }, signal }),
    {
      live: 5000,
    },
  );
  const start = maySubmit(caller) && <Button onClick={() => setStarting(true)}>New profile</Button>;
  const id = url.get("profile");
  const empty = (
    <Empty
      icon={Timer}
      title="No profiles yet"
      action={start}
      command="drover profile --gpus 1,2,4 -- python train.py"
    >
      A profile runs your own workload over pools and sizes. It shows time against cost and how well
      the work scales, and advice then goes by it.
    </Empty>
  );
  return (
    <>
      {id && <ProfileView key={id} id={id} onClose={() => url.set({ profile: undefined })} />}
      <Loaded query={profiles}>
        {({ profiles: rows, total }) =>
          rows.length === 0 ? (
            empty
          ) : (
            <Section
              title="All profiles"
              note={total > rows.length && `The newest ${rows.length} of ${total}`}
              actions={start}
            >
              <DataTable
                label="Profiles"
                rows={rows}
                rowKey={(profile) => String(profile.id)}
                columns={[
                  { title: "ID", align: "right", width: 1, cell: (profile) => profile.id },
                  {
                    title: "Name",
                    cell: (profile) => (
                      <Link to="/advisor" search={{ tab: "profiles", profile: String(profile.id) }}>
                        {profile.name}
                      </Link>
                    ),
                  },
                  { title: "Status", cell: ({ runs }) => <ProfileStatus runs={runs} /> },
                  { title: "Project", cell: ({ project }) => project },
                  { title: "User", cell: ({ user }) => user },
                  {
                    title: "Pools",
                    wrap: true,
                    cell: ({ points }) => [...new Set(points.map(({ pool }) => pool))].join(", "),
                  },
                  { title: "Varies", cell: ({ varies }) => varies && `${axisNouns[varies]}s` },
                  { title: "Cost", align: "right", cell: ({ cost }) => formatMoney(cost) },
                  { title: "Created", cell: ({ createdAt }) => <Time at={createdAt} /> },
                ]}
              />
            </Section>
          )
        }
      </Loaded>
      {isStarting && (
        <ProfileDialog
          onClose={() => setStarting(false)}
          onStarted={(made) => url.set({ profile: String(made) })}
        />
      )}
    </>
  );
}
