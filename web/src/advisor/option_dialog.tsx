import { Button, Group, Text } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { maySubmit, useCaller } from "../api/caller";
import { sentence } from "../api/errors";
import type { Schema } from "../api/types";
import { DataTable } from "../ui/data_table";
import { Dialog } from "../ui/dialog";
import classes from "./advisor.module.css";
import { citationOf, figuresOf, placeOf, termsOf } from "./option_words";
import { NoData } from "./scores";

/** Where each of an option's figures comes from. */
export function OptionDialog({
  option,
  onClose,
}: {
  option: Schema<"HardwareOption">;
  onClose: () => void;
}) {
  const caller = useCaller();
  return (
    <Dialog title={placeOf(option)} size="xl" onClose={onClose}>
      <Text c="dimmed" mb="sm">
        {termsOf(option)}
      </Text>
      <DataTable
        label="Figures"
        rows={figuresOf(option)}
        rowKey={({ name }) => name}
        columns={[
          { title: "Figure", cell: ({ name }) => name },
          { title: "Value", align: "right", cell: ({ text }) => text ?? <NoData /> },
          {
            title: "Source and date",
            wrap: true,
            cell: ({ sources, note }) =>
              sources.length > 0 || note ? (
                <>
                  {sources.map(citationOf).join("; ")}
                  <div className={sources.length > 0 ? classes.under : undefined}>
                    {sentence(note)}
                  </div>
                </>
              ) : null,
          },
        ]}
      />
      {option.pool && maySubmit(caller) && (
        <Group justify="flex-end" mt="md">
          <Button
            renderRoot={(props) => (
              <Link {...props} to="/workloads/new" search={{ pool: option.pool }} />
            )}
          >
            New workload in this pool
          </Button>
        </Group>
      )}
    </Dialog>
  );
}
