import { send } from "./client";
import { rawBody } from "./raw_body";

/** As `rawBody`, and it tells how many bytes have gone, which `fetch` cannot. */
export function uploadOf(content: Blob, onProgress: (sent: number) => void) {
  const transport = ({ method, url, headers, signal }: Request) =>
    new Promise<Response>((resolve, reject) => {
      signal.throwIfAborted();
      const request = new XMLHttpRequest();
      request.open(method, url);
      headers.forEach((value, name) => request.setRequestHeader(name, value));
      request.upload.onprogress = ({ loaded }) => onProgress(loaded);
      request.onload = () =>
        resolve(new Response(request.responseText, { status: request.status }));
      request.onerror = request.onabort = () => reject(new Error("the upload was cut short"));
      signal.addEventListener("abort", () => request.abort());
      request.send(content);
    });
  return { ...rawBody(""), fetch: (request: Request) => send(request, transport) };
}
