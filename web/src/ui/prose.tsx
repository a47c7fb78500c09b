import { Code } from "@mantine/core";
import type { ReactNode } from "react";
import { errorAt } from "../api/errors";
import { formatTime } from "../format/time";

const localTimes = (text: string) =>
  text.replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/g, (time) => formatTime(time));

/** One of the server's sentences, with its times in the browser's zone and its `code` set as such. */
export function Prose({ text }: { text: string }) {
  return text
    .split(/`([^`]+)`/)
    .map((part, place) => (place % 2 ? <Code key={place}>{part}</Code> : localTimes(part)));
}

/** For a prop that must stay unset while there is no text. */
export function prose(text: string | false | null | undefined): ReactNode {
  return text ? <Prose text={text} /> : undefined;
}

/** An input's `error`, if the server has blamed its field. */
export function problemAt(error: unknown, field: string): ReactNode {
  return prose(errorAt(error, field));
}
