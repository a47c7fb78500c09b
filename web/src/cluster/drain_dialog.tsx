import { Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { api } from "../api/client";
import { useChange } from "../api/queries";
import { FormDialog } from "../ui/form_dialog";
import { problemAt } from "../ui/prose";

export function DrainDialog({ name, onClose }: { name: string; onClose: () => void }) {
  const [reason, setReason] = useState("");
  const drain = useChange(
    () => api.POST("/api/v1/nodes/{name}/drain", { params: { path: { name } }, body: { reason } }),
    { done: `${name} is drained`, onDone: onClose, quiet: true },
  );
  return (
    <FormDialog
      title={`Drain ${name}?`}
      action="Drain"
      change={drain}
      fields={["reason"]}
      onSubmit={drain.mutate}
      onClose={onClose}
    >
      <Text>Nothing more will start there, in any pool. What already runs goes on.</Text>
      <TextInput
        label="Reason"
        description="Everybody who can see the node sees this."
        value={reason}
        onChange={(event) => setReason(event.currentTarget.value)}
        error={problemAt(drain.error, "reason")}
        data-autofocus
      />
    </FormDialog>
  );
}
