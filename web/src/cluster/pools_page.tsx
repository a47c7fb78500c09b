import { SearchX } from "lucide-react";
import { usePools } from "../api/reads";
import type { Schema } from "../api/types";
import { useHeldGpus, type HeldGpu } from "../details/held_gpus";
import { formatNumber } from "../format/quantities";
import { useUrlState } from "../shell/url_state";
import { Empty } from "../ui/empty";
import { Loaded } from "../ui/loaded";
import { Page } from "../ui/page";
import { SearchBox } from "../ui/search_box";
import { cardsOf, cardStates, type Card } from "./cards";
import classes from "./gpu_map.module.css";
import { PoolSection, type MappedNode } from "./pool_section";

function Legend({ cards }: { cards: Card[] }) {
  const placeholders = cards.filter(({ gpu }) => gpu.placeholder).length;
  return (
    <ul className={classes.legend} aria-label="GPUs by state">
      {Object.entries(cardStates).map(([state, title]) => (
        <li key={state}>
          <span className={classes.cell} data-state={state}>
            <span className={classes.fill} />
          </span>
          {title} <b>{formatNumber(cards.filter((card) => card.state === state).length)}</b>
        </li>
      ))}
      {placeholders > 0 && (
        <li>
          <span className={classes.cell} data-placeholder />
          Placeholder <b>{formatNumber(placeholders)}</b>
        </li>
      )}
    </ul>
  );
}

function wordsOf({ node, cards }: MappedNode): string[] {
  const ofCards = cards.flatMap(({ gpu, state, holds }) => [
    gpu.model,
    state,
    ...holds.flatMap(({ name, project, user }) => [name, project, user]),
  ]);
  return [node.name, node.state ?? "", node.drain ? "drained" : "", ...ofCards];
}

interface MapProps {
  pools: Schema<"PoolReport">[];
  held: HeldGpu[];
  search: string;
}

function GpuMap({ pools, held, search }: MapProps) {
  const byNode = new Map<string, HeldGpu[]>();
  for (const hold of held) {
    const key = `${hold.pool}/${hold.node}`;
    byNode.set(key, [...(byNode.get(key) ?? []), hold]);
  }
  const matches = (word: string) => word.toLowerCase().includes(search.trim().toLowerCase());
  const found = pools.flatMap((pool) => {
    const shown = pool.nodes
      .map((node) => ({
        node,
        cards: cardsOf(node, byNode.get(`${pool.name}/${node.name}`) ?? []),
      }))
      .filter((each) => matches(pool.name) || wordsOf(each).some(matches));
    return shown.length > 0 || matches(pool.name) ? { pool, shown } : [];
  });
  if (found.length === 0) {
    return (
      <Empty icon={SearchX} title="No node matches">
        Search for a pool, a node, a GPU’s model, a state such as “idle”, or who holds a GPU.
      </Empty>
    );
  }
  const cards = found.flatMap(({ shown }) => shown.flatMap((each) => each.cards));
  return (
    <>
      {cards.length > 0 && <Legend cards={cards} />}
      {found.map(({ pool, shown }) => (
        <PoolSection key={pool.name} pool={pool} shown={shown} />
      ))}
    </>
  );
}

export function PoolsPage() {
  const pools = usePools(true);
  const held = useHeldGpus();
  const url = useUrlState();
  const search = url.get("search") ?? "";
  return (
    <Page
      title="Pools"
      actions={
        <SearchBox
          label="Search nodes"
          value={search}
          onChange={(text) => url.set({ search: text }, { replace: true })}
        />
      }
    >
      <Loaded query={pools}>
        {(list) => (
          <Loaded query={held}>
            {({ gpus }) => <GpuMap pools={list.pools} held={gpus} search={search} />}
          </Loaded>
        )}
      </Loaded>
    </Page>
  );
}
