import { Menu } from "@mantine/core";
import { Ellipsis, Pause, Pencil, Play, RotateCcw, Undo2, Zap } from "lucide-react";
import { useRef, useState, type ComponentType } from "react";
import { administersProject, administersServer, controls, useCaller } from "../api/caller";
import { api } from "../api/client";
import { useChange } from "../api/queries";
import { workloadKey, type Workload } from "../api/types";
import { millionthsOf } from "../format/quantities";
import { IconButton } from "../ui/icon_button";
import { RefundDialog, RestartDialog, SignalDialog } from "./action_dialogs";
import { UpdateDialog } from "./update_dialog";

type Dialog = ComponentType<{ workload: Workload; onClose: () => void }>;

/** What can be done to one workload, besides what the table's bar does to many. */
export function MoreActions({ workload }: { workload: Workload }) {
  const caller = useCaller();
  const button = useRef<HTMLButtonElement>(null);
  const [shown, setShown] = useState<{ Dialog: Dialog }>();
  const params = { path: { id: workloadKey(workload) } };
  const hold = useChange(() => api.POST("/api/v1/workloads/{id}/hold", { params }), {
    done: `${workload.name} is held`,
  });
  const release = useChange(() => api.POST("/api/v1/workloads/{id}/release", { params }), {
    done: `${workload.name} is queued again`,
  });
  const open = (Dialog: Dialog) => () => {
    // A dialog gives the focus back to where it was, and the menu will be gone.
    button.current?.focus();
    setShown({ Dialog });
  };

  const { phase, runs, sweep } = workload;
  const isChangeable = !workload.external && !workload.deletedAt && phase !== "Deleting";
  const isOwned = isChangeable && controls(caller, workload);
  const isSteward =
    isOwned || (isChangeable && administersProject(caller, workload.project, workload.department));
  const waits = runs ? runs.pending > 0 : phase === "Pending";
  // An array's counts do not tell its held runs from the other stopped ones.
  const mayBeHeld =
    workload.reason === "Held" ||
    Boolean(runs && runs.running + runs.pending > 0 && runs.stopped > (sweep?.notNeeded ?? 0));
  const isRunning = ["Running", "Degraded"].includes(phase);
  const isRefundable = administersServer(caller) && millionthsOf(workload.cost) > 0n;

  const items = [
    isOwned &&
      workload.index === null && { title: "Update", Icon: Pencil, act: open(UpdateDialog) },
    isOwned &&
      workload.startedAt && { title: "Restart", Icon: RotateCcw, act: open(RestartDialog) },
    isSteward && waits && !workload.serving && { title: "Hold", Icon: Pause, act: hold.mutate },
    isOwned && mayBeHeld && { title: "Release", Icon: Play, act: release.mutate },
    isOwned && isRunning && { title: "Send a signal", Icon: Zap, act: open(SignalDialog) },
    isRefundable && { title: "Refund", Icon: Undo2, act: open(RefundDialog) },
  ].flatMap((item) => item || []);
  return (
    <>
      {items.length > 0 && (
        <Menu position="bottom-end">
          <Menu.Target>
            <IconButton
              ref={button}
              icon={Ellipsis}
              label="More actions"
              variant="default"
              size={30}
            />
          </Menu.Target>
          <Menu.Dropdown miw={170}>
            {items.map(({ title, Icon, act }) => (
              <Menu.Item key={title} leftSection={<Icon size={14} />} onClick={() => act()}>
                {title}
              </Menu.Item>
            ))}
          </Menu.Dropdown>
        </Menu>
      )}
      {shown && <shown.Dialog workload={workload} onClose={() => setShown(undefined)} />}
    </>
  );
}
