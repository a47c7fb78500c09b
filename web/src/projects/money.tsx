import { formatMoney } from "../format/quantities";
import classes from "./projects.module.css";

/** Rounded, with the exact amount on hovering. A debt stands out. */
export function Money({ amount }: { amount: string | bigint }) {
  const exact = formatMoney(amount, true);
  return (
    <span title={exact} className={exact.startsWith("−") ? classes.bad : undefined}>
      {formatMoney(amount)}
    </span>
  );
}
