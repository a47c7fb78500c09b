import { persist } from "./persist";
import type { TextWindow } from "./text_window";
import { Watched } from "./watched";

/** Beyond so many, matches are sought only as the reader steps to them. */
const mostCounted = 1000;

/** One search through a whole text, outwards from where its reader is. */
export class TextSearch extends Watched {
  /** Offsets in rising order: all that there are between `edges`. */
  matches: number[] = [];
  current?: number;
  error?: unknown;
  private jobs = 0;
  /** Where it would go on, back and onwards; null at an end. */
  private edges: Record<"back" | "onwards", number | null> = { back: null, onwards: null };
  private size = 0;
  private queue = Promise.resolve();
  private stopper = new AbortController();

  constructor(
    private readonly text: TextWindow,
    readonly sought: string,
  ) {
    super();
  }

  get isComplete(): boolean {
    return this.edges.back === null && this.edges.onwards === null;
  }

  get isBusy(): boolean {
    return this.jobs > 0;
  }

  /** Gives the function that ends it. */
  start(): () => void {
    const stopper = (this.stopper = new AbortController());
    const { screen, isPinned, viewId } = this.text;
    const row = isPinned ? screen?.rows.at(-1) : screen?.rows[viewId - screen.firstId];
    const from = row?.offset ?? 0;
    if (this.sought) {
      this.enqueue(async () => {
        this.restartAt(from);
        if (isPinned) await this.seek("onwards");
        if (this.matches.length === 0) await this.seek(isPinned ? "back" : "onwards");
        const isAbove = isPinned || this.matches.length === 0;
        if (this.matches.length === 0) await this.seek("back");
        this.choose(this.matches.at(isAbove ? -1 : 0));
        this.count();
      });
    }
    return () => stopper.abort();
  }

  /** Goes round at either end. */
  step(side: "back" | "onwards"): void {
    const neighbour = () =>
      side === "back"
        ? this.matches.findLast((offset) => offset < (this.current ?? Infinity))
        : this.matches.find((offset) => offset > (this.current ?? -1));
    if (neighbour() !== undefined) return this.choose(neighbour());
    this.enqueue(async () => {
      // The text may have grown.
      if (side === "onwards") this.edges.onwards ??= this.size;
      if (neighbour() === undefined) await this.seek(side);
      if (neighbour() !== undefined) return this.choose(neighbour());
      if (!this.isComplete) {
        this.restartAt(side === "back" ? this.size : 0);
        await this.seek(side);
        this.count();
      }
      this.choose(this.matches.at(side === "back" ? -1 : 0));
    });
  }

  private restartAt(offset: number): void {
    this.matches = [];
    this.edges = { back: offset > 0 ? offset : null, onwards: offset };
  }

  private choose(offset?: number): void {
    this.current = offset;
    if (offset !== undefined) this.text.show(offset);
    this.changed();
  }

  /** One request in each job, so that a step need not wait for all. */
  private count(): void {
    if (this.isComplete || this.matches.length >= mostCounted) return;
    this.enqueue(async () => {
      await this.read(this.edges.onwards === null ? "back" : "onwards");
      this.count();
    });
  }

  private async seek(side: "back" | "onwards"): Promise<void> {
    const known = this.matches.length;
    while (this.edges[side] !== null && this.matches.length === known) await this.read(side);
  }

  private async read(side: "back" | "onwards"): Promise<void> {
    const edge = this.edges[side];
    if (edge === null) return;
    const { signal } = this.stopper;
    const from = side === "back" ? { before: edge } : { offset: edge };
    const list = await persist(signal, () => this.text.source.search(this.sought, from, signal));
    const found = list.matches.map(({ offset }) => offset);
    this.matches =
      side === "back" ? [...found.reverse(), ...this.matches] : [...this.matches, ...found];
    this.edges[side] = list.next;
    if (side === "onwards" || this.size === 0) this.size = list.size;
    this.changed();
  }

  private enqueue(job: () => Promise<void>): void {
    const { signal } = this.stopper;
    this.jobs++;
    this.error = undefined;
    this.changed();
    this.queue = this.queue
      .then(() => (signal.aborted ? undefined : job()))
      .catch((error: unknown) => void (signal.aborted || (this.error = error)))
      .finally(() => {
        this.jobs--;
        this.changed();
      });
  }
}
