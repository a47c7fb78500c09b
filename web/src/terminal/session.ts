import type { Terminal } from "@xterm/xterm";
import { explain, sentence } from "../api/errors";
import { openSocket, targetOf } from "../api/passes";

const channel = { input: 0, end: 3, resize: 4, start: 5 };
const longestMessage = 32 << 10;
/** A WebSocket cannot be told to wait, so output that xterm has yet to draw is left out beyond this. */
const mostUndrawn = 16 << 20;

export interface Place {
  id: string;
  pod: string;
  container?: string;
}

export type Standing = { is: "connecting" | "open" } | { is: "ended" | "failed"; why: string };

function endOf(payload: Uint8Array): Standing {
  const end: unknown = JSON.parse(new TextDecoder().decode(payload));
  const { message, exitCode }: Record<string, unknown> = { ...(end instanceof Object && end) };
  return typeof message === "string" && message
    ? { is: "failed", why: sentence(message) }
    : { is: "ended", why: `The shell ended with status ${String(exitCode)}.` };
}

/** Joins the terminal to a new shell. Gives the function that ends it, which `tell` hears nothing of. */
export function startSession(
  terminal: Terminal,
  { id, pod, container }: Place,
  tell: (standing: Standing) => void,
): () => void {
  const over = new AbortController();
  const { signal } = over;
  const finish = (standing: Standing) => {
    if (!signal.aborted) tell(standing);
    over.abort();
  };

  const converse = (socket: WebSocket) => {
    if (signal.aborted) return socket.close();
    signal.addEventListener("abort", () => socket.close());
    const send = (to: number, bytes: Uint8Array) => {
      for (let at = 0; at < bytes.length; at += longestMessage) {
        socket.send(Uint8Array.from([to, ...bytes.subarray(at, at + longestMessage)]));
      }
    };
    const sendText = (to: number, text: string) => send(to, new TextEncoder().encode(text));
    const size = () => ({ rows: terminal.rows, columns: terminal.cols });
    let why = "The server would not open a shell in that pod. It may have just ended.";
    let undrawn = 0;

    const begin = () => {
      why = "The connection was lost, which ended the shell.";
      const start = { terminal: true, size: size(), term: "xterm-256color", container };
      sendText(channel.start, JSON.stringify(start));
      const listeners = [
        terminal.onData((text) => sendText(channel.input, text)),
        terminal.onBinary((text) =>
          send(
            channel.input,
            Uint8Array.from(text, (each) => each.charCodeAt(0)),
          ),
        ),
        terminal.onResize(() => sendText(channel.resize, JSON.stringify(size()))),
      ];
      signal.addEventListener("abort", () => listeners.forEach((each) => each.dispose()));
      tell({ is: "open" });
    };
    const receive = ({ data }: MessageEvent<ArrayBuffer>) => {
      const [from] = new Uint8Array(data, 0, 1);
      const payload = new Uint8Array(data, 1);
      if (from === channel.end) finish(endOf(payload));
      else if (undrawn < mostUndrawn) {
        undrawn += payload.length;
        terminal.write(payload, () => (undrawn -= payload.length));
      }
    };
    socket.addEventListener("open", begin, { signal });
    socket.addEventListener("message", receive, { signal });
    socket.addEventListener("close", () => finish({ is: "failed", why }), { signal });
  };

  openSocket(targetOf(`/api/v1/workloads/${id}/exec`, { pod })).then(converse, (error: unknown) =>
    finish({ is: "failed", why: explain(error) }),
  );
  return () => over.abort();
}
