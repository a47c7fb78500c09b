import { Link } from "@tanstack/react-router";
import {
  AppWindow,
  ChartLine,
  Code,
  Container,
  NotebookPen,
  Package,
  Radio,
  SquareTerminal,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Schema } from "../api/types";
import { Prose } from "../ui/prose";
import { Tag } from "../ui/status";
import classes from "./software_tile.module.css";

export type Software = Schema<"Software">;

const shippedIcons = new Map([
  ["jupyterlab", NotebookPen],
  ["vscode", Code],
  ["tensorboard", ChartLine],
]);

function iconOf({ name = "", type, image, versions, connections }: Software) {
  if (type === "inference") return Radio;
  if (type !== "workspace") return (image ?? versions?.[0]?.image) ? Container : Package;
  return shippedIcons.get(name) ?? (connections?.length ? AppWindow : SquareTerminal);
}

/** A grid of SoftwareTile. */
export function SoftwareTiles({ children }: { children: ReactNode }) {
  return <div className={classes.tiles}>{children}</div>;
}

interface Props {
  entry: Software;
  /** Makes it a button. Otherwise it leads to a new workload. */
  onClick?: () => void;
  /** Makes that button a toggle. */
  selected?: boolean;
  /** Only its icon and names. */
  compact?: boolean;
  /** For its corner. */
  menu?: ReactNode;
}

export function SoftwareTile({ entry, onClick, selected, compact, menu }: Props) {
  const { name, title, description, versions = [], credentials = [], source } = entry;
  const Icon = iconOf(entry);
  const content = (
    <>
      <span className={classes.head}>
        <Icon size={16} className={classes.icon} aria-hidden />
        <span className={classes.names}>
          <span className={classes.title}>{title ?? name}</span> <code>{name}</code>
        </span>
      </span>
      {!compact && (
        <>
          <span className={classes.description}>
            <Prose text={description ?? ""} />
          </span>
          <span className={classes.tags}>
            {versions[0] && (
              <Tag>
                {versions[0].name}
                {versions.length > 1 && ` +${versions.length - 1}`}
              </Tag>
            )}
            {credentials.some(({ optional }) => !optional) && <Tag>Needs a key</Tag>}
            {Object.keys(entry.resources?.licenses ?? {}).length > 0 && <Tag>Licensed</Tag>}
            {source === "added" && <Tag>Added</Tag>}
            {source === "overriding" && <Tag>Changed</Tag>}
          </span>
        </>
      )}
    </>
  );
  const looks = {
    className: classes.tile,
    "data-compact": compact || undefined,
    title: compact ? description : undefined,
  };
  const tile = onClick ? (
    <button type="button" aria-pressed={selected} onClick={onClick} {...looks}>
      {content}
    </button>
  ) : (
    <Link to="/workloads/new" search={{ software: name }} {...looks}>
      {content}
    </Link>
  );
  if (!menu) return tile;
  return (
    <div className={classes.holder}>
      {tile}
      <div className={classes.menu}>{menu}</div>
    </div>
  );
}
