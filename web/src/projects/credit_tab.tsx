import { Button, Menu, Stack } from "@mantine/core";
import { Wallet } from "lucide-react";
import { useState } from "react";
import { administersProject, useCaller } from "../api/caller";
import { api } from "../api/client";
import { sentence } from "../api/errors";
import type { Schema } from "../api/types";
import { formatMoney, millionthsOf } from "../format/quantities";
import { shellLine } from "../format/shell";
import { formatTime } from "../format/time";
import { ConfirmDialog } from "../ui/confirm_dialog";
import { DataTable, type Column } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { Facts, Stat, Stats } from "../ui/figures";
import { Loaded } from "../ui/loaded";
import { Section } from "../ui/page";
import { RowMenu } from "../ui/row_menu";
import { Callout, Status } from "../ui/status";
import { Time } from "../ui/time";
import { BudgetDialog, IssueDialog, TermsDialog, TransferDialog } from "./credit_dialogs";
import { UserLink } from "./links";
import { Money } from "./money";
import { useCredit, useHasPrices } from "./reads";
import type { Project } from "./unit";

type Credit = Schema<"CreditReport">;
type Member = Schema<"MemberCredit">;

interface Errand {
  verb: "grant" | "withdraw" | "transfer" | "budget" | "close" | "terms";
  user?: string;
}

function Standing({ credit }: { credit: Credit }) {
  const hasPrices = useHasPrices();
  const { balance, inSubWallets, monthlyBudget, canSpend, lastsUntil, message } = credit;
  const isFree = hasPrices === false;
  const lasts = lastsUntil ? <Time at={lastsUntil} /> : canSpend ? "Not in sight" : "Has run out";
  return (
    <Stack gap="sm">
      <Stats>
        <Stat
          label="Balance"
          value={<Money amount={balance} />}
          note={
            millionthsOf(inSubWallets) !== 0n && `And ${formatMoney(inSubWallets)} in sub-wallets`
          }
        />
        <Stat
          label="Accruing"
          value={<Money amount={credit.accruing} />}
          note={`Running work costs ${formatMoney(credit.hourlyCost)} an hour`}
        />
        <Stat
          label="Spent this month"
          value={<Money amount={credit.spentThisMonth} />}
          note={monthlyBudget && `Of a budget of ${formatMoney(monthlyBudget)}`}
        />
        {!isFree && (
          <Stat label="Runs out" value={lasts} note={canSpend && "At the present rate"} />
        )}
      </Stats>
      {isFree && <Callout>No pool has a price, so no work needs credit.</Callout>}
      {hasPrices && message && (
        <Callout tone={canSpend ? "plain" : "wait"}>{sentence(message)}</Callout>
      )}
    </Stack>
  );
}

function Outlook({ member: { canSpend, lastsUntil, message } }: { member: Member }) {
  if (!canSpend) return <Status tone="wait">{sentence(message)}</Status>;
  if (!lastsUntil) return <Status tone="good">Can spend</Status>;
  return (
    <Status tone="good">
      <span>
        Runs out <Time at={lastsUntil} />
      </span>
    </Status>
  );
}

/** `onErrand` is given to those who keep the sub-wallets. */
function Members({ credit, onErrand }: { credit: Credit; onErrand?: (errand: Errand) => void }) {
  const money = (title: string, of: (member: Member) => string | null): Column<Member> => ({
    title,
    align: "right",
    sortBy: (member) => millionthsOf(of(member) ?? "0"),
    cell: (member) => {
      const amount = of(member);
      return amount && <Money amount={amount} />;
    },
  });
  const example = ["drover", "credit", "transfer", credit.project, "100", "--to", "ann"];
  return (
    <DataTable
      label="Sub-wallets and budgets"
      rows={credit.members}
      rowKey={({ user }) => user}
      pageSize={100}
      empty={
        <Empty
          icon={Wallet}
          title={onErrand ? "Everybody draws on the project's wallet" : "You have neither"}
          command={onErrand && shellLine(example)}
        >
          A sub-wallet sets credit aside for one member. A budget bounds what they spend in a month.
        </Empty>
      }
      columns={[
        { title: "Member", sortBy: ({ user }) => user, cell: (row) => <UserLink name={row.user} /> },
        money("Sub-wallet", (member) => member.balance),
        money("Monthly budget", (member) => member.monthlyBudget),
        money("Spent this month", (member) => member.spentThisMonth),
        money("Hourly cost", (member) => member.hourlyCost),
        { title: "Outlook", cell: (member) => <Outlook member={member} /> },
        onErrand !== undefined && {
          title: "Actions",
          hideTitle: true,
          width: 50,
          cell: ({ user, balance }) => (
            <RowMenu name={user}>
              <Menu.Item onClick={() => onErrand({ verb: "transfer", user })}>Transfer</Menu.Item>
              <Menu.Item onClick={() => onErrand({ verb: "budget", user })}>Set budget</Menu.Item>
              {balance !== null && (
                <Menu.Item color="red" onClick={() => onErrand({ verb: "close", user })}>
                  Close sub-wallet
                </Menu.Item>
              )}
            </RowMenu>
          ),
        },
      ]}
    />
  );
}

interface ErrandProps extends Errand {
  credit: Credit;
  members: readonly string[];
  onClose: () => void;
}

function ErrandDialog({ verb, ...props }: ErrandProps) {
  if (verb === "grant" || verb === "withdraw") return <IssueDialog verb={verb} {...props} />;
  if (verb === "transfer") return <TransferDialog {...props} />;
  if (verb === "budget") return <BudgetDialog {...props} />;
  if (verb === "terms") return <TermsDialog {...props} />;
  const { credit, user = "", onClose } = props;
  const params = { path: { name: credit.project, user } };
  return (
    <ConfirmDialog
      title={`Close the sub-wallet of ${user}?`}
      action="Close sub-wallet"
      send={() => api.DELETE("/api/v1/projects/{name}/credit/sub-wallets/{user}", { params })}
      done={`Closed the sub-wallet of ${user}`}
      onClose={onClose}
    >
      Its balance, or its debt, returns to the project's wallet. Their work then draws on that.
    </ConfirmDialog>
  );
}

export function CreditTab({ project }: { project: Project }) {
  const caller = useCaller();
  const keepsWallets = administersProject(caller, project.name, project.department);
  const [errand, setErrand] = useState<Errand>();
  const button = (verb: Errand["verb"], title: string) => (
    <Button variant={verb === "grant" ? "filled" : "default"} onClick={() => setErrand({ verb })}>
      {title}
    </Button>
  );
  return (
    <Loaded query={useCredit(project.name)}>
      {(credit) => (
        <>
          <Section
            title="Wallet"
            actions={
              caller.administrator && (
                <>
                  {button("withdraw", "Withdraw")}
                  {button("grant", "Grant credit")}
                </>
              )
            }
          >
            <Standing credit={credit} />
          </Section>
          <Section title="Terms" actions={caller.administrator && button("terms", "Edit terms")}>
            <Facts
              items={[
                [
                  "Monthly budget",
                  credit.monthlyBudget ? formatMoney(credit.monthlyBudget, true) : "None",
                ],
                ["Overdraft", formatMoney(credit.overdraft, true)],
                ["Ends", credit.endsAt ? formatTime(credit.endsAt) : "Never"],
              ]}
            />
          </Section>
          <Section
            title={keepsWallets ? "Sub-wallets and budgets" : "Your sub-wallet and budget"}
            actions={
              keepsWallets && (
                <>
                  {button("budget", "Set a budget")}
                  {button("transfer", "Transfer")}
                </>
              )
            }
          >
            <Members credit={credit} onErrand={keepsWallets ? setErrand : undefined} />
          </Section>
          {errand && (
            <ErrandDialog
              {...errand}
              credit={credit}
              members={project.members}
              onClose={() => setErrand(undefined)}
            />
          )}
        </>
      )}
    </Loaded>
  );
}
