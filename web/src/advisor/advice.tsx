import { Button } from "@mantine/core";
import { Download, SearchX } from "lucide-react";
import { useState } from "react";
import { api, dataOf } from "../api/client";
import { explain, sentence } from "../api/errors";
import { downloadText } from "../api/passes";
import { useChange } from "../api/queries";
import { useTrial } from "../api/trial";
import type { Schema } from "../api/types";
import { ChartGrid } from "../charts/chart_panel";
import { stringifySearch, useUrlState } from "../shell/url_state";
import { fieldsOf } from "../ui/binding";
import { Empty, Loading } from "../ui/empty";
import { Section } from "../ui/page";
import { Prose } from "../ui/prose";
import { Callout } from "../ui/status";
import { AdviceForm } from "./advice_form";
import { requestIn, searchOf } from "./advice_url";
import classes from "./advisor.module.css";
import { OptionDialog } from "./option_dialog";
import { citationOf, figuresOf } from "./option_words";
import { ParetoChart } from "./pareto_chart";
import { Ranking } from "./ranking";

type Request = Schema<"AdviceRequest">;
type Option = Schema<"HardwareOption">;

/** The URL follows the fields, which cannot wait for it. A URL from elsewhere replaces them. */
function useRequest() {
  const url = useUrlState();
  const given = stringifySearch(searchOf(requestIn(url)));
  const [state, setState] = useState({ request: requestIn(url), given, sent: [given] });
  if (given !== state.given) {
    const echo = state.sent.indexOf(given);
    setState(
      echo >= 0
        ? { ...state, given, sent: state.sent.slice(echo + 1) }
        : { request: requestIn(url), given, sent: [] },
    );
  }
  const update = (change: (before: Request) => Request) => {
    const request = change(state.request);
    const search = searchOf(request);
    setState({ ...state, request, sent: [...state.sent, stringifySearch(search)] });
    url.set(search, { replace: true });
  };
  return [state.request, update] as const;
}

export function ExportButton() {
  const url = useUrlState();
  const page = useChange(
    () => api.POST("/api/v1/advice.html", { body: requestIn(url), parseAs: "text" }),
    {
      onDone: (text) => downloadText(text, "advice.html"),
    },
  );
  return (
    <Button
      variant="default"
      leftSection={<Download size={14} />}
      loading={page.isPending}
      onClick={() => page.mutate()}
    >
      Export for finance
    </Button>
  );
}

function Sources({ options }: { options: Option[] }) {
  const uses = new Map<string, Set<string>>();
  for (const { name, sources } of options.flatMap(figuresOf)) {
    for (const source of sources.map(citationOf))
      uses.set(source, (uses.get(source) ?? new Set<string>()).add(name));
  }
  if (uses.size === 0) return null;
  return (
    <Section title="Sources" note="An option's name opens those of each figure">
      <ul className={classes.notes}>
        {[...uses].map(([source, names]) => (
          <li key={source}>
            {[...names].join(", ")}: {source}
          </li>
        ))}
      </ul>
    </Section>
  );
}

export function Advice() {
  const [request, update] = useRequest();
  const [opened, setOpened] = useState<Option>();
  const { result, refusal } = useTrial("advice", request, (body, signal) =>
    dataOf(api.POST("/api/v1/advice", { body, signal })),
  );
  const field = fieldsOf(request, update, refusal);
  const options = result?.rankings.flatMap((ranking) => ranking.options) ?? [];
  const byCurrency = [...new Set(options.map(({ currency }) => currency))]
    .map((currency) => ({
      currency,
      options: options.filter((option) => option.currency === currency),
    }))
    .filter((group) => group.options.length > 1);
  return (
    <>
      <AdviceForm field={field} options={options} />
      {refusal && (
        <Callout tone="bad">
          <Prose text={explain(refusal)} />
        </Callout>
      )}
      {!refusal && !result && <Loading />}
      {result?.rankings.length === 0 && (
        <Empty
          icon={SearchX}
          title="No option is left"
          action={
            <Button variant="default" onClick={() => update(({ job }) => ({ job }))}>
              Clear the filters
            </Button>
          }
        >
          Nothing holds this job and passes the filters.
        </Empty>
      )}
      {result?.rankings.map((ranking) => (
        <Ranking
          key={ranking.currency}
          ranking={ranking}
          onOpen={setOpened}
          onShowAll={() => field("limit").set(0)}
        />
      ))}
      {byCurrency.length > 0 && (
        <ChartGrid>
          {byCurrency.map((group) => (
            <ParetoChart key={group.currency} {...group} onOpen={setOpened} />
          ))}
        </ChartGrid>
      )}
      {result && result.notes.length > 0 && (
        <Section title="Notes">
          <ul className={classes.notes}>
            {result.notes.map((note) => (
              <li key={note}>
                <Prose text={sentence(note)} />
              </li>
            ))}
          </ul>
        </Section>
      )}
      <Sources options={options} />
      {opened && <OptionDialog option={opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}
