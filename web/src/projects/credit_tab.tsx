import { Button, Stack } from "@mantine/core";
import { useState } from "react";
import { administersProject, administersServer, overseesProject, useCaller } from "../api/caller";
import { api } from "../api/client";
import { sentence } from "../api/errors";
import type { Schema } from "../api/types";
import { formatMoney, millionthsOf } from "../format/quantities";
import { formatTime } from "../format/time";
import { ConfirmDialog } from "../ui/confirm_dialog";
import { Facts, Stat, Stats } from "../ui/figures";
import { Loaded } from "../ui/loaded";
import { Section } from "../ui/page";
import { Callout } from "../ui/status";
import { Time } from "../ui/time";
import { BudgetDialog, IssueDialog, TermsDialog, TransferDialog } from "./credit_dialogs";
import { MemberWallets } from "./member_wallets";
import { Money } from "./money";
import { useCredit, useHasPrices } from "./reads";
import type { Project } from "./unit";

type Credit = Schema<"CreditReport">;

interface Errand {
  verb: "grant" | "withdraw" | "transfer" | "budget" | "close" | "terms";
  user?: string;
}

function Horizon({ credit: { canSpend, lastsUntil, endsAt } }: { credit: Credit }) {
  if (!canSpend) return <Stat label="Spending" value="Blocked" note="Priced work cannot start" />;
  if (!lastsUntil) return <Stat label="Runs out" value="Not in sight" note="At the present rate" />;
  const cause = lastsUntil === endsAt ? "When its terms end" : "At the present rate";
  return <Stat label="Runs out" value={<Time at={lastsUntil} />} note={cause} />;
}

function Standing({ credit }: { credit: Credit }) {
  const hasPrices = useHasPrices();
  const { balance, inSubWallets, monthlyBudget, canSpend, message } = credit;
  const isFree = hasPrices === false;
  return (
    <Stack gap="sm">
      <Stats>
        <Stat
          label="Balance"
          value={<Money amount={balance} />}
          note={
            millionthsOf(inSubWallets) === 0n
              ? "In the project's wallet"
              : `And ${formatMoney(inSubWallets)} in sub-wallets`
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
          note={monthlyBudget ? `Of a budget of ${formatMoney(monthlyBudget)}` : "It has no budget"}
        />
        {!isFree && <Horizon credit={credit} />}
      </Stats>
      {isFree && <Callout>No pool has a price, so no work needs credit.</Callout>}
      {hasPrices && !canSpend && <Callout tone="wait">{sentence(message)}</Callout>}
    </Stack>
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
  const seesAll = overseesProject(caller, project.name, project.department);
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
              administersServer(caller) && (
                <>
                  {button("withdraw", "Withdraw")}
                  {button("grant", "Grant credit")}
                </>
              )
            }
          >
            <Standing credit={credit} />
          </Section>
          <Section
            title="Terms"
            actions={administersServer(caller) && button("terms", "Edit terms")}
          >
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
            title={seesAll ? "Sub-wallets and budgets" : "Your sub-wallet and budget"}
            actions={
              keepsWallets && (
                <>
                  {button("budget", "Set a budget")}
                  {button("transfer", "Transfer")}
                </>
              )
            }
          >
            <MemberWallets
              credit={credit}
              seesAll={seesAll}
              onErrand={keepsWallets ? setErrand : undefined}
            />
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
