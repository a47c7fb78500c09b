// A browser can put no header on a download or a WebSocket, so each takes a pass that works once.

import { notifyFailure } from "../ui/notify";
import { api, dataOf } from "./client";

type Query = Record<string, string | number | boolean | string[] | null | undefined>;

/** A byte that is not part of valid UTF-8 crosses JSON as U+10FF00 plus the byte, and a URL as itself. */
function encode(value: string | number | boolean): string {
  return Array.from(String(value), (character) => {
    const byte = (character.codePointAt(0) ?? 0) - 0x10ff00;
    return byte >= 0x80 ? `%${byte.toString(16)}` : encodeURIComponent(character);
  }).join("");
}

/** Also a `querySerializer`, for a query that may name a file. */
export function queryText(query: Query): string {
  return Object.entries(query)
    .flatMap(([name, values]) => [values ?? []].flat().map((value) => `${name}=${encode(value)}`))
    .join("&");
}

/** `path` must already be encoded. */
export function targetOf(path: string, query: Query = {}): string {
  const text = queryText(query);
  return text ? `${path}?${text}` : path;
}

async function passFor(target: string, fileName?: string): Promise<string> {
  return (await dataOf(api.POST("/api/v1/me/passes", { body: { target, fileName } }))).url;
}

function save(href: string, download: string): void {
  Object.assign(document.createElement("a"), { href, download }).click();
}

/** The browser streams it to disk, so it may be of any size. A failure becomes a notice. */
export function download(target: string, fileName: string): void {
  passFor(target, fileName).then((url) => save(url, fileName), notifyFailure);
}

/** For what the page already holds. */
export function downloadText(text: string, fileName: string): void {
  const url = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  save(url, fileName);
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

export async function openSocket(target: string): Promise<WebSocket> {
  const url = new URL(await passFor(target), location.href);
  const socket = new WebSocket(url.href.replace(/^http/, "ws"));
  socket.binaryType = "arraybuffer";
  return socket;
}
