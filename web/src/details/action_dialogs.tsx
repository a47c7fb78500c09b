import { useState } from "react";
import { api } from "../api/client";
import { useIdempotencyKey } from "../api/idempotency";
import { useChange } from "../api/queries";
import { workloadKey, type Schema, type Workload } from "../api/types";
import { counted, formatMoney } from "../format/quantities";
import { fieldsOf } from "../ui/binding";
import { ConfirmDialog } from "../ui/confirm_dialog";
import { ChoiceField, TextField } from "../ui/fields";
import { FormDialog } from "../ui/form_dialog";

interface Props {
  workload: Workload;
  onClose: () => void;
}

export function RestartDialog({ workload, onClose }: Props) {
  const params = { path: { id: workloadKey(workload) } };
  const { runs, serving } = workload;
  return (
    <ConfirmDialog
      title={`Restart ${workload.name}?`}
      action="Restart"
      send={() => api.POST("/api/v1/workloads/{id}/restart", { params })}
      done={`${workload.name} is restarting`}
      onClose={onClose}
    >
      Whatever runs is stopped and queued again, and loses what it has not saved.
      {runs && !serving && ` This is for all ${counted(runs.total, "run")}, even completed ones.`}
    </ConfirmDialog>
  );
}

export function SignalDialog({ workload, onClose }: Props) {
  const [body, setBody] = useState<Schema<"SignalRequest">>({ signal: "USR1", to: "command" });
  const params = { path: { id: workloadKey(workload) } };
  const send = useChange(() => api.POST("/api/v1/workloads/{id}/signal", { params, body }), {
    done: `Sent ${body.signal} to ${workload.name}`,
    onDone: onClose,
    quiet: true,
  });
  const field = fieldsOf(body, setBody, send.error);
  return (
    <FormDialog
      title={`Send a signal to ${workload.name}`}
      action="Send"
      change={send}
      fields={["signal", "to"]}
      onSubmit={send.mutate}
      onClose={onClose}
    >
      <TextField
        label="Signal"
        description="Most signals end a program that does not handle them."
        code
        bind={field("signal")}
        data-autofocus
      />
      <ChoiceField
        label="To"
        choices={[
          ["command", "Its command"],
          ["steps", "The tasks that srun started"],
          ["all", "Every process"],
        ]}
        bind={field("to")}
      />
    </FormDialog>
  );
}

export function RefundDialog({ workload, onClose }: Props) {
  const [body, setBody] = useState<Schema<"CreditRequest">>({});
  const headers = useIdempotencyKey();
  const params = { path: { id: workloadKey(workload) } };
  const refund = useChange(
    () => api.POST("/api/v1/workloads/{id}/refund", { params, headers, body }),
    {
      done: ({ amount, project }) => `Refunded ${formatMoney(amount)} to ${project}`,
      onDone: onClose,
      quiet: true,
    },
  );
  const field = fieldsOf(body, setBody, refund.error);
  return (
    <FormDialog
      title={`Refund ${workload.name}`}
      action="Refund"
      change={refund}
      fields={["amount", "note"]}
      onSubmit={refund.mutate}
      onClose={onClose}
    >
      <TextField
        label="Amount"
        placeholder="All that has not been refunded"
        description={`It has cost ${formatMoney(workload.cost, true)} credits so far.`}
        bind={field("amount")}
        data-autofocus
      />
      <TextField label="Note" placeholder="Shown on the statement" bind={field("note")} />
    </FormDialog>
  );
}
