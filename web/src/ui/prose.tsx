import { Code } from "@mantine/core";
import { formatTime } from "../format/time";

const localTimes = (text: string) =>
  text.replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/g, (time) => formatTime(time));

/** One of the server's sentences, with its times in the browser's zone and its `code` set as such. */
export function Prose({ text }: { text: string }) {
  return text
    .split(/`([^`]+)`/)
    .map((part, place) => (place % 2 ? <Code key={place}>{part}</Code> : localTimes(part)));
}
