import { api } from "./client";
import { setToken } from "./session";

export function signOut(): void {
  // The browser forgets the token even if the server is away, or it is an API token.
  api
    .DELETE("/api/v1/sessions/current")
    .catch(() => undefined)
    .finally(() => setToken(null));
}
