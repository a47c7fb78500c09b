import { Group, Pagination, Text } from "@mantine/core";
import { formatNumber } from "../format/quantities";

interface Props {
  /** From 1. */
  page: number;
  size: number;
  total: number;
  onChange: (page: number) => void;
}

/** The page that a URL's text names, or else the first. */
export function pageIn(text: string | undefined): number {
  return /^[1-9]\d{0,8}$/.test(text ?? "") ? Number(text) : 1;
}

/** Shows nothing if all fits on the first page. */
export function Pager({ page, size, total, onChange }: Props) {
  if (total <= size && page === 1) return null;
  const [first, last] = [(page - 1) * size + 1, Math.min(page * size, total)];
  return (
    <Group justify="space-between" gap="xs" mt="xs">
      <Text c="dimmed">
        {first <= last && `${formatNumber(first)}–${formatNumber(last)} of ${formatNumber(total)}`}
      </Text>
      <Pagination
        size="sm"
        gap={4}
        value={page}
        total={Math.max(1, Math.ceil(total / size))}
        onChange={onChange}
        getItemProps={(each) => ({ "aria-label": `Page ${each}` })}
        getControlProps={(control) => ({
          "aria-label": control === "next" ? "Next page" : "Previous page",
        })}
      />
    </Group>
  );
}
