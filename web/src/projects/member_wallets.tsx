import { Menu } from "@mantine/core";
import { Wallet } from "lucide-react";
import { sentence } from "../api/errors";
import type { Schema } from "../api/types";
import { millionthsOf } from "../format/quantities";
import { shellLine } from "../format/shell";
import { DataTable, type Column } from "../ui/data_table";
import { Empty } from "../ui/empty";
import { Prose } from "../ui/prose";
import { RowMenu } from "../ui/row_menu";
import { Status } from "../ui/status";
import { Time } from "../ui/time";
import { UserLink } from "./links";
import { Money } from "./money";

type Member = Schema<"MemberCredit">;

interface Props {
  credit: Schema<"CreditReport">;
  /** Otherwise the report has only the caller's own. */
  seesAll: boolean;
  /** Given to those who keep the sub-wallets. */
  onErrand?: (errand: { verb: "transfer" | "budget" | "close"; user: string }) => void;
}

function Outlook({ member: { canSpend, lastsUntil, message } }: { member: Member }) {
  if (!canSpend)
    return (
      <Status tone="wait">
        <span>
          <Prose text={sentence(message)} />
        </span>
      </Status>
    );
  if (!lastsUntil) return <Status tone="good">Can spend</Status>;
  return (
    <Status tone="good">
      <span>
        Runs out <Time at={lastsUntil} />
      </span>
    </Status>
  );
}

export function MemberWallets({ credit, seesAll, onErrand }: Props) {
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
          title={seesAll ? "Everybody draws on the project's wallet" : "You have neither"}
          command={onErrand && shellLine(example)}
        >
          A sub-wallet sets credit aside for one member. A budget bounds what they spend in a month.
        </Empty>
      }
      columns={[
        {
          title: "Member",
          sortBy: ({ user }) => user,
          cell: (row) => <UserLink name={row.user} />,
        },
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
