// Requests whose body is a file's bytes, and not JSON.

/** Spread it into a call's options. */
export function rawBody(content: Blob | string) {
  return {
    body: "",
    bodySerializer: () => content,
    headers: { "Content-Type": "application/octet-stream" },
  };
}
