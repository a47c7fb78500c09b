/** `wanted` if it is a page of this console that is worth coming back to; otherwise the first page. */
export function localPath(wanted: string | undefined): string {
  const base = "http://console.invalid";
  if (!wanted?.startsWith("/")) return "/";
  try {
    const { origin, pathname, search } = new URL(wanted, base);
    const isLocal = origin === base && !pathname.startsWith("//") && pathname !== "/sign-in";
    return isLocal ? pathname + search : "/";
  } catch {
    return "/";
  }
}
