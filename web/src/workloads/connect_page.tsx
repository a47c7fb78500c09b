import { useQuery } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";
import { Hourglass, Unplug } from "lucide-react";
import { useEffect } from "react";
import { api, dataOf } from "../api/client";
import { sentence } from "../api/errors";
import { useRead } from "../api/queries";
import type { Schema } from "../api/types";
import { useUrlState } from "../shell/url_state";
import { Empty } from "../ui/empty";
import { LinkButton } from "../ui/link_button";
import { Failure, Loaded } from "../ui/loaded";
import { Page } from "../ui/page";
import { Prose } from "../ui/prose";

type Offer = Schema<"ConnectionReport">;

/** Through a tunnel, the application's own port is out of reach, but the server's listener is not. */
async function addressOf({ workload, name }: Offer): Promise<string> {
  const body = { workload: String(workload), connection: name };
  const [ticket, status] = await Promise.all([
    dataOf(api.POST("/api/v1/me/tickets", { body })),
    dataOf(api.GET("/api/v1/status")),
  ]);
  const link = new URL(ticket.link);
  const isLoopback = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  if (!isLoopback || location.port === new URL(status.url).port) return link.href;
  return `${location.protocol}//${ticket.tunnelHost}:${location.port}${link.pathname}${link.search}`;
}

function Entering({ offer }: { offer: Offer }) {
  const {
    data: address,
    error,
    refetch,
  } = useQuery({
    queryKey: ["ticket", offer.workload, offer.name],
    queryFn: () => addressOf(offer),
    staleTime: Infinity,
    gcTime: 0,
  });
  useEffect(() => {
    if (address) location.replace(address);
  }, [address]);
  if (error) return <Failure error={error} retry={() => void refetch()} />;
  return <Empty icon={Hourglass} title={`Opening ${offer.name}`} />;
}

function Waiting({ offer: { workload, name, problem } }: { offer: Offer }) {
  const isHopeless = problem?.code === "Conflict" || problem?.code === "Forbidden";
  return (
    <div role="status">
      <Empty
        icon={isHopeless ? Unplug : Hourglass}
        title={isHopeless ? `${name} cannot be opened` : `Waiting for ${name}`}
        action={
          <LinkButton to={`/workloads/${workload}`} search={{ tab: "logs" }}>
            Show its logs
          </LinkButton>
        }
      >
        <Prose text={sentence(problem?.message ?? "")} /> This page opens it as soon as it answers.
      </Empty>
    </div>
  );
}

/** Waits until a workload's application listens, and then gives way to it. */
export function ConnectPage() {
  const { id = "" }: { id?: string } = useParams({ strict: false });
  const wanted = useUrlState().get("to");
  const offers = useRead(
    ["connections", id],
    (signal) => api.GET("/api/v1/connections", { params: { query: { workload: id } }, signal }),
    { live: 1000 },
  );
  const offer = offers.data?.connections.find(({ name }) => !wanted || name === wanted);
  return (
    <Page
      title={offer?.workloadName ?? "Connect"}
      parent={{ title: "Workloads", to: "/workloads" }}
    >
      <Loaded query={offers}>
        {() => {
          if (offer) return offer.ready ? <Entering offer={offer} /> : <Waiting offer={offer} />;
          return (
            <Empty icon={Unplug} title="No such connection" command="drover connect">
              This workload has none of that name that you may open. The command lists those you
              may.
            </Empty>
          );
        }}
      </Loaded>
    </Page>
  );
}
