import createClient from "openapi-fetch";
import { ApiError, noAnswer } from "./errors";
import { doubtServer } from "./presence";
import type { paths } from "./schema";
import { currentToken, setToken } from "./session";
import type { Schema } from "./types";

const slowReply = 5000;

async function refusalOf(response: Response): Promise<ApiError> {
  const body = (await response.json().catch(() => null)) as Partial<Schema<"ErrorReport">> | null;
  if (body?.error?.message !== undefined) return new ApiError(response.status, body.error);
  // Not Drover's own words, so a proxy's.
  if (response.status >= 500) return noAnswer();
  const message = `a proxy refused the request with status ${response.status}`;
  return new ApiError(response.status, { ...noAnswer().detail, message, hint: "" });
}

/** A wrong password or code is a 401 too, so only the server can say whether the session is over. */
async function forgetIfEnded(token: string): Promise<void> {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch("/api/v1/me", { headers }).catch(() => null);
  if (response?.status === 401 && currentToken() === token) setToken(null);
}

export async function send(
  request: Request,
  transport: (request: Request) => Promise<Response> = fetch,
): Promise<Response> {
  const token = request.headers.has("Authorization") ? null : currentToken();
  if (token) request.headers.set("Authorization", `Bearer ${token}`);
  const watch = setTimeout(() => void doubtServer(), slowReply);
  let error: ApiError;
  try {
    const response = await transport(request);
    if (response.ok) return response;
    error = await refusalOf(response);
  } catch (cause) {
    if (request.signal.aborted) throw cause;
    error = noAnswer();
  } finally {
    clearTimeout(watch);
  }
  if (error.isAway) void doubtServer();
  if (error.status === 401 && token) void forgetIfEnded(token);
  throw error;
}

/** The public API, typed from its OpenAPI document. A refusal is thrown, as an ApiError. */
export const api = createClient<paths>({ fetch: send });

export type Reply<T> = Promise<{ data?: T; response: Response }>;

export async function dataOf<T>(reply: Reply<T>): Promise<T> {
  // `send` has thrown for every reply that lacks its data.
  return (await reply).data as T;
}
