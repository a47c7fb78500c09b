import { Button, Menu, NativeSelect, Stack, Text } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { ReceiptText } from "lucide-react";
import { useState, type ReactNode } from "react";
import { administersServer, useCaller } from "../api/caller";
import { api } from "../api/client";
import { targetOf } from "../api/passes";
import { useRead } from "../api/queries";
import { workloadKey, type Schema } from "../api/types";
import { formatMoney } from "../format/quantities";
import { shellLine } from "../format/shell";
import { formatDuration, formatTime } from "../format/time";
import { useUrlState } from "../shell/url_state";
import { CsvButton } from "../ui/csv_button";
import { DataTable } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { Stat, Stats } from "../ui/figures";
import { Loaded } from "../ui/loaded";
import { pageIn, Pager } from "../ui/pager";
import { RowMenu } from "../ui/row_menu";
import { FilterInput, Toolbar } from "../ui/toolbar";
import { RefundDialog } from "./credit_dialogs";
import { monthOf, monthOptions } from "./months";
import classes from "./projects.module.css";

type Entry = Schema<"LedgerEntry">;

const pageSize = 50;

/** The sign is that of the change to the project's wallets together. */
const kinds: Record<Entry["kind"], { title: string; sign: string }> = {
  grant: { title: "Grant", sign: "+" },
  withdrawal: { title: "Withdrawal", sign: "−" },
  transfer: { title: "Transfer", sign: "" },
  charge: { title: "Charge", sign: "−" },
  refund: { title: "Refund", sign: "+" },
};

function keyOf({ workload, index }: Entry): string | null {
  return workload === null ? null : workloadKey({ id: workload, index });
}

function detailOf({ kind, at, until, to, rate, pool, attempt, author, note }: Entry): string {
  const seconds = until ? (Date.parse(until) - Date.parse(at)) / 1000 : 0;
  return [
    kind === "transfer" && (to.includes("/") ? "To their sub-wallet" : "From their sub-wallet"),
    rate && `${formatDuration(seconds)} in ${pool} at ${formatMoney(rate, true)} an hour`,
    attempt !== null && attempt > 1 && `attempt ${attempt}`,
    note,
    author && `by ${author}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** All six decimals, so that a column's points line up. The last four are dim. */
function Amount({ entry }: { entry: Entry }) {
  const [whole, fraction = ""] = formatMoney(entry.amount, true).split(".");
  return (
    <>
      {kinds[entry.kind].sign}
      {whole}.{fraction.slice(0, 2)}
      <span className={classes.dim}>{fraction.slice(2).padEnd(4, "0")}</span>
    </>
  );
}

function Totals({ statement }: { statement: Schema<"Statement"> }) {
  const stat = (label: string, amount: string | null) =>
    amount !== null && <Stat label={label} value={formatMoney(amount, true)} />;
  return (
    <div className={classes.exact}>
      <Stats>
        {stat("Opening balance", statement.openingBalance)}
        {statement.user === null && stat("Granted", statement.granted)}
        {statement.user === null && stat("Withdrawn", statement.withdrawn)}
        {stat("Charged", statement.charged)}
        {stat("Refunded", statement.refunded)}
        {stat("Closing balance", statement.closingBalance)}
      </Stats>
    </div>
  );
}

function Entries({ entries, empty }: { entries: Entry[]; empty: ReactNode }) {
  const [refunded, setRefunded] = useState<string | null>(null);
  return (
    <>
      <DataTable
        label="Entries"
        rows={entries}
        rowKey={({ id }) => id}
        empty={empty}
        columns={[
          { title: "Time", width: 170, cell: ({ at }) => formatTime(at) },
          {
            title: "Amount",
            align: "right",
            width: 140,
            cell: (entry) => <Amount entry={entry} />,
          },
          { title: "Kind", width: 100, cell: ({ kind }) => kinds[kind].title },
          { title: "Member", width: 120, cell: ({ user }) => user },
          {
            title: "Workload",
            width: 100,
            cell: (entry) =>
              keyOf(entry) && <Link to={`/workloads/${keyOf(entry)}`}>{keyOf(entry)}</Link>,
          },
          { title: "Detail", wrap: true, cell: detailOf },
          administersServer(useCaller()) && {
            title: "Actions",
            hideTitle: true,
            width: 50,
            cell: (entry) =>
              entry.kind === "charge" && (
                <RowMenu name={`entry ${entry.id}`}>
                  <Menu.Item onClick={() => setRefunded(keyOf(entry))}>Refund</Menu.Item>
                </RowMenu>
              ),
          },
        ]}
      />
      {refunded && <RefundDialog workload={refunded} onClose={() => setRefunded(null)} />}
    </>
  );
}

interface Props {
  name: string;
  /** Given if the caller may see everybody's entries. */
  members?: readonly string[];
}

export function StatementTab({ name, members }: Props) {
  const url = useUrlState();
  const caller = useCaller();
  const period = url.get("month") ?? monthOf(Date.now());
  const month = period === "all" ? undefined : period;
  const user = members && url.get("user");
  const page = pageIn(url.get("page"));
  const query = { month, user, limit: pageSize, offset: (page - 1) * pageSize };
  const statement = useRead(
    ["statement", name, query],
    (signal) =>
      api.GET("/api/v1/projects/{name}/credit/statement", {
        params: { path: { name }, query },
        signal,
      }),
    { live: 10_000, keepPrevious: true },
  );
  const csv = `/api/v1/projects/${encodeURIComponent(name)}/credit/statement.csv`;
  const empty = (
    <Empty
      icon={ReceiptText}
      title={month ? "No entries in this month" : "No entries"}
      command={
        administersServer(caller) && !month && !user
          ? shellLine(["drover", "credit", "grant", name, "1000"])
          : undefined
      }
      action={
        month && (
          <Button variant="default" onClick={() => url.set({ month: "all", page: undefined })}>
            Show all time
          </Button>
        )
      }
    >
      Grants and transfers appear at once, and an attempt's charge when it has ended. Months are in
      UTC.
    </Empty>
  );
  return (
    <div>
      <Toolbar
        actions={
          <CsvButton
            target={targetOf(csv, { month, user })}
            fileName={`${[name, "statement", month].filter(Boolean).join("-")}.csv`}
          />
        }
      >
        <NativeSelect
          aria-label="Period"
          value={period}
          data={[{ value: "all", label: "All time" }, ...monthOptions(month)]}
          onChange={({ currentTarget }) => url.set({ month: currentTarget.value, page: undefined })}
        />
        {members ? (
          <FilterInput
            aria-label="Member"
            placeholder="All members"
            value={user}
            known={members}
            onChange={(picked) => url.set({ user: picked, page: undefined })}
          />
        ) : (
          <Text c="dimmed" lh="30px">
            Your own entries
          </Text>
        )}
      </Toolbar>
      <Loaded query={statement}>
        {(found) => (
          <Stack gap="sm">
            <Totals statement={found} />
            <div>
              <Entries entries={found.entries} empty={found.total === 0 && empty} />
              <Pager
                page={page}
                size={pageSize}
                total={found.total}
                onChange={(next) => url.set({ page: String(next) })}
              />
            </div>
          </Stack>
        )}
      </Loaded>
    </div>
  );
}
