import { SearchX } from "lucide-react";
import { Empty } from "../ui/empty";

/** The items that have the text in one of their words. */
export function matching<Item>(
  items: readonly Item[],
  sought: string,
  wordsOf: (item: Item) => (string | null | undefined)[],
): Item[] {
  const text = sought.trim().toLowerCase();
  return items.filter((item) => wordsOf(item).some((word) => word?.toLowerCase().includes(text)));
}

export function NoMatch() {
  return (
    <Empty icon={SearchX} title="Nothing matches">
      Try fewer letters, or clear the search.
    </Empty>
  );
}
