import { Code } from "@mantine/core";

/** One of the server's sentences, with what it has between backticks set as code. */
export function Prose({ text }: { text: string }) {
  return text
    .split(/`([^`]+)`/)
    .map((part, place) => (place % 2 ? <Code key={place}>{part}</Code> : part));
}
