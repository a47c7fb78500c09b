import { SegmentedControl, TextInput } from "@mantine/core";
import { useState } from "react";
import { api } from "../api/client";
import { useIdempotencyKey } from "../api/idempotency";
import { patchBetween } from "../api/merge_patch";
import { useChange } from "../api/queries";
import type { Schema } from "../api/types";
import { formatMoney } from "../format/quantities";
import { formatTime } from "../format/time";
import { fieldsOf, type Fields } from "../ui/binding";
import { FieldRow, TextField } from "../ui/fields";
import { FormDialog } from "../ui/form_dialog";
import { problemAt } from "../ui/prose";
import { UserInput } from "./user_input";

type Credit = Schema<"CreditReport">;
type Request = Schema<"CreditRequest">;

interface Props {
  credit: Credit;
  onClose: () => void;
}

interface MemberProps extends Props {
  /** If it is already chosen. */
  user?: string;
  members: readonly string[];
}

/** As one would type it. */
const brief = (money?: string | null) => money?.replace(/\.0*$|(\.\d*?)0+$/, "$1");

const exact = (money: string) => formatMoney(money, true);

function AmountInputs({ field, about }: { field: Fields<Request>; about: string }) {
  return (
    <>
      <TextField label="Amount" description={about} bind={field("amount")} data-autofocus />
      <TextField label="Note" placeholder="Optional; shown in the statement" bind={field("note")} />
    </>
  );
}

export function IssueDialog({ credit, verb, onClose }: Props & { verb: "grant" | "withdraw" }) {
  const [body, setBody] = useState<Request>({});
  const params = { path: { name: credit.project }, header: useIdempotencyKey() };
  const isGrant = verb === "grant";
  const issue = useChange(
    () => api.POST(`/api/v1/projects/{name}/credit/${verb}`, { params, body }),
    {
      done: ({ amount }) => `${isGrant ? "Granted" : "Withdrew"} ${exact(amount)}`,
      onDone: onClose,
      quiet: true,
    },
  );
  return (
    <FormDialog
      title={`${isGrant ? "Grant credit to" : "Withdraw credit from"} ${credit.project}`}
      action={isGrant ? "Grant" : "Withdraw"}
      danger={!isGrant}
      change={issue}
      fields={["amount", "note"]}
      onSubmit={() => issue.mutate()}
      onClose={onClose}
    >
      <AmountInputs
        field={fieldsOf(body, setBody, issue.error)}
        about={`The wallet holds ${exact(credit.balance)}.`}
      />
    </FormDialog>
  );
}

export function TransferDialog({ credit, members, user: chosen, onClose }: MemberProps) {
  const [user, setUser] = useState(chosen ?? "");
  const [side, setSide] = useState("to");
  const [request, setRequest] = useState<Request>({});
  const params = { path: { name: credit.project }, header: useIdempotencyKey() };
  const body = side === "to" ? { ...request, to: user } : { ...request, from: user };
  const transfer = useChange(
    () => api.POST("/api/v1/projects/{name}/credit/transfer", { params, body }),
    {
      done: ({ amount }) => `Moved ${exact(amount)} ${side} the sub-wallet of ${user}`,
      onDone: onClose,
      quiet: true,
    },
  );
  const theirs = credit.members.find((member) => member.user === user)?.balance;
  const about = theirs
    ? `and their sub-wallet ${exact(theirs)}.`
    : "and this opens a sub-wallet: their work then draws on nothing else.";
  return (
    <FormDialog
      title={chosen ? `Transfer credit for ${chosen}` : "Transfer credit"}
      action="Transfer"
      change={transfer}
      fields={chosen ? ["amount", "note"] : ["amount", "note", side]}
      onSubmit={() => transfer.mutate()}
      onClose={onClose}
    >
      <SegmentedControl
        aria-label="Direction"
        value={side}
        onChange={setSide}
        data={[
          { value: "to", label: "To the member" },
          { value: "from", label: "Back to the project" },
        ]}
      />
      {!chosen && (
        <UserInput
          label="Member"
          value={user}
          known={members}
          error={problemAt(transfer.error, side)}
          onChange={setUser}
        />
      )}
      <AmountInputs
        field={fieldsOf(request, setRequest, transfer.error)}
        about={`The project's wallet holds ${exact(credit.balance)}, ${about}`}
      />
    </FormDialog>
  );
}

export function RefundDialog(props: { workload: string; onClose: () => void }) {
  const [body, setBody] = useState<Request>({});
  const params = { path: { id: props.workload }, header: useIdempotencyKey() };
  const refund = useChange(() => api.POST("/api/v1/workloads/{id}/refund", { params, body }), {
    done: ({ amount }) => `Refunded ${exact(amount)}`,
    onDone: props.onClose,
    quiet: true,
  });
  return (
    <FormDialog
      title={`Refund workload ${props.workload}`}
      action="Refund"
      change={refund}
      fields={["amount", "note"]}
      onSubmit={() => refund.mutate()}
      onClose={props.onClose}
    >
      <AmountInputs
        field={fieldsOf(body, setBody, refund.error)}
        about="Leave it empty for all its charges that have not been refunded yet."
      />
    </FormDialog>
  );
}

function useTermsChange({ credit, onClose }: Props) {
  const params = { path: { name: credit.project } };
  return useChange(
    (body: object) => api.PATCH("/api/v1/projects/{name}/credit", { params, body }),
    { done: "Saved", onDone: onClose, quiet: true },
  );
}

export function BudgetDialog({ credit, members, user: chosen, onClose }: MemberProps) {
  const [user, setUser] = useState(chosen ?? "");
  const [budget, setBudget] = useState(
    brief(credit.members.find((member) => member.user === chosen)?.monthlyBudget),
  );
  const change = useTermsChange({ credit, onClose });
  return (
    <FormDialog
      title={chosen ? `Budget of ${chosen}` : "Set a member's budget"}
      action="Save"
      change={change}
      fields={[`memberBudgets.${user}`]}
      onSubmit={() => change.mutate({ memberBudgets: { [user]: budget ?? null } })}
      onClose={onClose}
    >
      {!chosen && <UserInput label="Member" value={user} known={members} onChange={setUser} />}
      <TextField
        label="Monthly budget"
        placeholder="None"
        description="The most that they may spend here in a calendar month, in UTC."
        bind={{
          value: budget,
          set: setBudget,
          field: `memberBudgets.${user}`,
          refusal: change.error,
        }}
        data-autofocus
      />
    </FormDialog>
  );
}

export function TermsDialog({ credit, onClose }: Props) {
  const [base] = useState<Schema<"CreditTerms">>({
    monthlyBudget: brief(credit.monthlyBudget),
    overdraft: brief(credit.overdraft),
    endsAt: credit.endsAt,
  });
  const [terms, setTerms] = useState(base);
  const change = useTermsChange({ credit, onClose });
  const field = fieldsOf(terms, setTerms, change.error);
  return (
    <FormDialog
      title={`Terms of ${credit.project}`}
      action="Save"
      change={change}
      fields={["monthlyBudget", "overdraft", "endsAt"]}
      onSubmit={() => change.mutate(patchBetween(base, terms))}
      onClose={onClose}
    >
      <FieldRow>
        <TextField
          label="Monthly budget"
          placeholder="None"
          description="For a calendar month, in UTC."
          bind={field("monthlyBudget")}
          data-autofocus
        />
        <TextField
          label="Overdraft"
          placeholder="0"
          description="How far below zero it may go."
          bind={field("overdraft")}
        />
      </FieldRow>
      <TextInput
        type="datetime-local"
        label="Ends"
        description="From then on it can spend nothing. Leave it empty for no end."
        max="9999-12-31T00:00"
        defaultValue={base.endsAt ? formatTime(base.endsAt).slice(0, 16).replace(" ", "T") : ""}
        error={problemAt(change.error, "endsAt")}
        onChange={({ currentTarget: { value } }) =>
          field("endsAt").set(value ? new Date(value).toISOString() : undefined)
        }
      />
    </FormDialog>
  );
}
