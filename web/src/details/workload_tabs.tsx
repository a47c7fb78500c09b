import { Menu, Tabs } from "@mantine/core";
import { CatchBoundary } from "@tanstack/react-router";
import { ChevronDown } from "lucide-react";
import { Suspense, useEffect, useRef, useState } from "react";
import { useCaller } from "../api/caller";
import { workloadKey } from "../api/types";
import { Crash } from "../shell/mishaps";
import { useUrlState } from "../shell/url_state";
import { Loading } from "../ui/empty";
import { IconButton } from "../ui/icon_button";
import classes from "./details.module.css";
import type { TabProps } from "./tab_props";
import { tabs, type Tab } from "./tabs";

/** Keeps the active tab in sight, and says whether some others are not. */
function useStrip(active: string | undefined, count: number) {
  const strip = useRef<HTMLDivElement>(null);
  const [overflows, setOverflows] = useState(false);
  useEffect(() => {
    const element = strip.current;
    if (!element) return;
    const observer = new ResizeObserver(() => {
      // Against the room that it would have with no menu beside it.
      const room = element.parentElement?.clientWidth ?? 0;
      setOverflows((element.firstElementChild?.clientWidth ?? 0) > room);
      element.querySelector("[data-active]")?.scrollIntoView({ block: "nearest" });
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [active, count]);
  return { strip, overflows };
}

/** With `only`, no tabs but those of these names. */
export function WorkloadTabs({ only, ...props }: TabProps & { only?: readonly string[] }) {
  const { workload } = props;
  const caller = useCaller();
  const url = useUrlState();
  const asked = url.get("tab");
  const shown = tabs.filter(
    ({ name, applies, isOffered }) =>
      only?.includes(name) !== false &&
      applies?.(workload) !== false &&
      (name === asked || isOffered?.(workload, caller) !== false),
  );
  const active = shown.find(({ name }) => name === asked) ?? shown[0];
  const { strip, overflows } = useStrip(active?.name, shown.length);
  if (!active) return null;

  const open = (tab: string | null) => url.set({ tab: tab ?? undefined }, { replace: true });
  const titleOf = ({ title }: Tab) => (typeof title === "string" ? title : title(workload));
  const subject = [workloadKey(workload), props.object ?? props.element, active.name].join();
  return (
    // Arrows only move the focus: passing over the terminal must not start a shell.
    <Tabs
      value={active.name}
      onChange={open}
      activateTabWithKeyboard={false}
      className={classes.tabs}
    >
      <div className={classes.tabBar}>
        <div ref={strip} className={classes.strip}>
          <Tabs.List aria-label="About the workload">
            {shown.map((tab) => (
              <Tabs.Tab key={tab.name} value={tab.name}>
                {titleOf(tab)}
              </Tabs.Tab>
            ))}
          </Tabs.List>
        </div>
        {overflows && (
          <Menu position="bottom-end">
            <Menu.Target>
              <IconButton icon={ChevronDown} label="All tabs" mx={6} />
            </Menu.Target>
            <Menu.Dropdown miw={160}>
              {shown.map((tab) => (
                <Menu.Item key={tab.name} onClick={() => open(tab.name)}>
                  {titleOf(tab)}
                </Menu.Item>
              ))}
            </Menu.Dropdown>
          </Menu>
        )}
      </div>
      <Tabs.Panel key={subject} value={active.name} className={classes.panel}>
        <CatchBoundary getResetKey={() => subject} errorComponent={Crash}>
          <Suspense fallback={<Loading />}>
            <active.Content {...props} />
          </Suspense>
        </CatchBoundary>
      </Tabs.Panel>
    </Tabs>
  );
}
