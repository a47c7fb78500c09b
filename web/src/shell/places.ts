import {
  Boxes,
  ChartNoAxesColumn,
  Database,
  FolderKanban,
  Gauge,
  KeyRound,
  LayoutDashboard,
  ListOrdered,
  Package,
  ScrollText,
  Server,
  Settings,
  Tags,
  Users,
  type LucideIcon,
} from "lucide-react";
import type { Caller } from "../api/caller";

export interface Place {
  title: string;
  to: string;
  icon: LucideIcon;
}

const groups: { title: string; places: Place[]; isForAdministrators?: boolean }[] = [
  {
    title: "",
    places: [
      { title: "Overview", to: "/", icon: LayoutDashboard },
      { title: "Workloads", to: "/workloads", icon: Boxes },
      { title: "Projects", to: "/projects", icon: FolderKanban },
      { title: "Usage", to: "/usage", icon: ChartNoAxesColumn },
    ],
  },
  {
    title: "Compute",
    places: [
      { title: "Pools", to: "/pools", icon: Server },
      { title: "Queues", to: "/queues", icon: ListOrdered },
      { title: "Advisor", to: "/advisor", icon: Gauge },
    ],
  },
  {
    title: "Assets",
    places: [
      { title: "Software", to: "/software", icon: Package },
      { title: "Data sources", to: "/data-sources", icon: Database },
      { title: "Secrets", to: "/secrets", icon: KeyRound },
    ],
  },
  {
    title: "Administration",
    isForAdministrators: true,
    places: [
      { title: "Users", to: "/users", icon: Users },
      { title: "Workload types", to: "/workload-types", icon: Tags },
      { title: "Audit log", to: "/audit", icon: ScrollText },
      { title: "Server", to: "/server", icon: Settings },
    ],
  },
];

export function placesFor(caller: Caller) {
  return groups.filter((group) => caller.administrator || !group.isForAdministrators);
}
