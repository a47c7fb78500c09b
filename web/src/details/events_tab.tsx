import { Text } from "@mantine/core";
import { SearchX, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { api, type Reply } from "../api/client";
import { useRead } from "../api/queries";
import { workloadKey, type Schema } from "../api/types";
import { counted } from "../format/quantities";
import { formatClock, formatDate, formatTime } from "../format/time";
import { Empty } from "../ui/empty";
import { Loaded } from "../ui/loaded";
import { Pager } from "../ui/pager";
import { Prose } from "../ui/prose";
import { SearchBox } from "../ui/search_box";
import { PhaseStatus, Tag } from "../ui/status";
import classes from "./events.module.css";
import { TabBody, Toolbar } from "./tab_body";
import type { TabProps } from "./tab_props";
import { Timeline } from "./timeline";

type Event = Schema<"Event">;

const pageSize = 50;
const mostSpells = 200;

/** The API lists the oldest first. This gives the `size` that come before the newest `skipped`. */
async function readFromEnd<List extends { total: number }>(
  read: (window: { offset: number; limit: number }) => Reply<List>,
  size: number,
  skipped = 0,
): Reply<List> {
  const first = await read({ offset: 0, limit: size });
  const total = first.data?.total ?? 0;
  if (total <= size) return first;
  const end = Math.max(1, total - skipped);
  return read({ offset: Math.max(0, end - size), limit: Math.min(size, end) });
}

function EventRow({ event, showsAttempt }: { event: Event; showsAttempt: boolean }) {
  const { phase, reason, message, createdAt, attempt } = event;
  const isWarning = event.type === "Warning";
  return (
    <li className={classes.event}>
      <time dateTime={createdAt} title={formatTime(createdAt)}>
        {formatClock(createdAt)}
      </time>
      <div>
        <div className={classes.headline}>
          {phase && <PhaseStatus phase={phase} />}
          {reason !== phase && <span data-alone={!phase || undefined}>{reason}</span>}
          {isWarning && (
            <Tag tone="wait">
              <TriangleAlert size={12} aria-hidden /> Warning
            </Tag>
          )}
          {showsAttempt && <small>Attempt {attempt}</small>}
        </div>
        {message && (
          <div className={classes.message}>
            <Prose text={message} />
          </div>
        )}
      </div>
    </li>
  );
}

function EventList({ events, showsAttempt }: { events: Event[]; showsAttempt: boolean }) {
  const newest = events.toReversed();
  return [...new Set(newest.map(({ createdAt }) => formatDate(createdAt)))].map((day) => (
    <div key={day}>
      <div className={classes.day}>{day}</div>
      <ol className={classes.events} aria-label={`Events of ${day}`}>
        {newest
          .filter(({ createdAt }) => formatDate(createdAt) === day)
          .map((event) => (
            <EventRow key={event.id} event={event} showsAttempt={showsAttempt} />
          ))}
      </ol>
    </div>
  ));
}

export function EventsTab({ workload }: TabProps) {
  const id = workloadKey(workload);
  const path = { id };
  const [{ search, page }, setView] = useState({ search: "", page: 1 });
  const history = useRead(
    ["history", id],
    (signal) =>
      readFromEnd(
        (query) => api.GET("/api/v1/workloads/{id}/history", { params: { path, query }, signal }),
        mostSpells,
      ),
    { live: true },
  );
  const events = useRead(
    ["events", id, search, page],
    (signal) =>
      readFromEnd(
        (window) =>
          api.GET("/api/v1/workloads/{id}/events", {
            params: { path, query: { ...window, search } },
            signal,
          }),
        pageSize,
        (page - 1) * pageSize,
      ),
    { live: true, keepPrevious: true },
  );
  return (
    <TabBody label="Events">
      <div className={classes.timeline}>
        {history.data && <Timeline history={history.data.history} />}
      </div>
      <Toolbar>
        <SearchBox
          label="Search events"
          value={search}
          onChange={(text) => setView({ search: text, page: 1 })}
        />
        <Text c="dimmed" ml="auto">
          {events.data && counted(events.data.total, "event")}
        </Text>
      </Toolbar>
      <Loaded query={events}>
        {({ events: listed, total }) =>
          total === 0 ? (
            <Empty icon={SearchX} title={search ? "No event matches" : "No events yet"}>
              {search
                ? "The search looks in reasons and messages. “Warning” finds every warning."
                : "Each change of its status will appear here."}
            </Empty>
          ) : (
            <>
              <EventList events={listed} showsAttempt={workload.attempt > 1} />
              <Pager
                total={total}
                size={pageSize}
                page={page}
                onChange={(next) => setView({ search, page: next })}
              />
            </>
          )
        }
      </Loaded>
    </TabBody>
  );
}
