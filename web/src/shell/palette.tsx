import { Combobox, Text, TextInput, useCombobox } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useNavigate } from "@tanstack/react-router";
import { Box, FolderKanban, Plus, Search } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { maySubmit, useCaller } from "../api/caller";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import { useProjects } from "../api/reads";
import { Dialog } from "../ui/dialog";
import { PhaseStatus } from "../ui/status";
import { placesFor, type Place } from "./places";
import classes from "./shell.module.css";

function useDestinations(text: string): (Place & { note?: ReactNode })[] {
  const caller = useCaller();
  const [search] = useDebouncedValue(text, 120);
  const projects = useProjects().data?.projects ?? [];
  const found = useRead(
    ["palette", search],
    (signal) => api.GET("/api/v1/workloads", { params: { query: { search, limit: 8 } }, signal }),
    { enabled: search !== "" },
  );
  const named = [
    ...(maySubmit(caller) ? [{ title: "New workload", to: "/workloads/new", icon: Plus }] : []),
    ...placesFor(caller).flatMap((group) => group.places),
    ...(text ? projects : []).map(({ name }) => ({
      title: name,
      to: `/projects/${name}`,
      icon: FolderKanban,
      note: "Project",
    })),
  ];
  return [
    ...named.filter(({ title }) => title.toLowerCase().includes(text.toLowerCase())).slice(0, 14),
    ...(search === text ? (found.data?.workloads ?? []) : []).map(({ id, name, phase }) => ({
      title: `${name} · ${id}`,
      to: `/workloads/${id}`,
      icon: Box,
      note: <PhaseStatus phase={phase} />,
    })),
  ];
}

/** Goes to any page, project or workload by its name. */
export function Palette({ onClose }: { onClose: () => void }) {
  const [text, setText] = useState("");
  const destinations = useDestinations(text.trim());
  const navigate = useNavigate();
  const combobox = useCombobox({ opened: true });
  const { selectFirstOption } = combobox;
  const first = destinations[0]?.to;
  useEffect(() => void selectFirstOption(), [first, text, selectFirstOption]);
  return (
    <Dialog title="Go to" size="lg" closeOnClickOutside onClose={onClose}>
      <Combobox
        store={combobox}
        size="sm"
        onOptionSubmit={(to) => {
          onClose();
          void navigate({ to });
        }}
      >
        <Combobox.EventsTarget>
          <TextInput
            data-autofocus
            aria-label="A page, project or workload"
            placeholder="A page, project or workload"
            leftSection={<Search size={14} />}
            value={text}
            onChange={(event) => setText(event.currentTarget.value)}
            onKeyDown={(event) => event.key === "Escape" && onClose()}
          />
        </Combobox.EventsTarget>
        <Combobox.Options mt="xs" aria-label="Matches">
          {destinations.map(({ title, to, icon: Icon, note }) => (
            <Combobox.Option key={to} value={to} className={classes.option}>
              <Icon size={15} aria-hidden />
              <span className={classes.name}>{title}</span>
              {note}
            </Combobox.Option>
          ))}
        </Combobox.Options>
        {destinations.length === 0 && (
          <Text c="dimmed" p="xs">
            Nothing has that name.
          </Text>
        )}
      </Combobox>
    </Dialog>
  );
}
