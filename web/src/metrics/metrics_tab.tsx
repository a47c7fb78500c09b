import { Button, Select } from "@mantine/core";
import { ZoomOut } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { sentence } from "../api/errors";
import { liveInterval, useRead } from "../api/queries";
import { workloadKey, type Schema } from "../api/types";
import type { TabProps } from "../details/tab_props";
import { formatDuration } from "../format/time";
import { hasEnded } from "../logs/owners_only";
import { useUrlState } from "../shell/url_state";
import { Loaded } from "../ui/loaded";
import { Prose } from "../ui/prose";
import { Callout, Status } from "../ui/status";
import { useNow } from "../ui/time";
import { MetricCharts } from "./metric_charts";
import classes from "./metrics.module.css";
import { parsePeriod, spellPeriod } from "./period";
import { PeriodPicker } from "./period_picker";

const firstView = { name: "resources", title: "Resource utilisation", applies: true };
const numberOfSamples = 240;
const slowestRefresh = 30_000;

function optionsOf(views: readonly Schema<"MetricView">[]) {
  const those = (applies: boolean) =>
    views
      .filter((view) => view.applies === applies)
      .map(({ name, title }) => ({ value: name, label: title }));
  return [...those(true), { group: "Not for this workload", items: those(false) }];
}

function Metrics({ workload, element }: TabProps) {
  const url = useUrlState();
  const id = workloadKey(workload);
  const view = url.get("metrics") ?? firstView.name;
  const zoom = parsePeriod(url.get("zoom"));
  const period = zoom ?? parsePeriod(url.get("period")) ?? {};
  const now = useNow();
  const isLive = !hasEnded(workload.phase) && (!period.end || Date.parse(period.end) > now);

  // There is little new to see until a step has passed.
  const [step, setStep] = useState(0);
  const query = { view, element, numberOfSamples, ...period };
  const read = useRead(
    ["metrics", id, query, isLive],
    (signal) =>
      api.GET("/api/v1/workloads/{id}/metrics", { params: { path: { id }, query }, signal }),
    { live: isLive && Math.min(slowestRefresh, Math.max(liveInterval, step)), keepPrevious: true },
  );
  const report = read.data;
  if (report && report.stepSeconds * 1000 !== step) setStep(report.stepSeconds * 1000);

  const zoomTo = (from: number, to: number) =>
    url.set({ zoom: spellPeriod(Math.floor(from / 1000) * 1000, Math.ceil(to / 1000) * 1000) });

  return (
    <div className={classes.tab}>
      <div className={classes.toolbar}>
        <Select
          aria-label="View"
          w={176}
          data={optionsOf(report?.views ?? [firstView])}
          value={view}
          allowDeselect={false}
          checkIconPosition="right"
          maxDropdownHeight={320}
          onChange={(name) => url.set({ metrics: name ?? undefined })}
        />
        <PeriodPicker
          period={period}
          shown={{ start: report?.start, end: isLive ? undefined : report?.end }}
          onChange={(text) => url.set({ period: text, zoom: undefined })}
        />
        {zoom && (
          <Button
            variant="default"
            leftSection={<ZoomOut size={14} />}
            onClick={() => url.set({ zoom: undefined })}
          >
            Reset zoom
          </Button>
        )}
        <span className={classes.pace}>
          {report && <span>{formatDuration(report.stepSeconds)} steps</span>}
          {isLive && <Status tone="good">Live</Status>}
        </span>
      </div>
      <div
        key={view}
        className={classes.charts}
        role="group"
        aria-label="Charts"
        tabIndex={0}
        aria-busy={read.isPlaceholderData}
      >
        <Loaded query={read}>
          {(shown) => (
            <>
              {shown.warnings.map((warning) => (
                <Callout key={warning} tone="wait">
                  <Prose text={sentence(warning)} />
                </Callout>
              ))}
              <MetricCharts report={shown} onZoom={zoomTo} />
            </>
          )}
        </Loaded>
      </div>
    </div>
  );
}

export function MetricsTab({ workload, element }: TabProps) {
  return <Metrics key={`${workloadKey(workload)} ${element}`} {...{ workload, element }} />;
}
