import { withoutFlags } from "./hints";
import type { Schema } from "./types";

/** The server's refusal. Its status is 0 if the server gave no answer. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly detail: Schema<"ErrorDetail">,
  ) {
    super(detail.message);
  }

  get isAway(): boolean {
    return this.status === 0;
  }
}

export function noAnswer(): ApiError {
  return new ApiError(0, {
    code: "Unavailable",
    message: "the server did not answer",
    hint: "try again when it is back",
    field: null,
    line: null,
  });
}

/** As in "eve is not a member". */
const beginsWithName =
  /^(?!(it|there|this|that|what|which|nothing|nobody|none|one|all) )[a-z]+ (is|has|can|cannot|was|did|runs) /;

/** The server's messages begin in lower case and have no full stop, as a command's do. */
export function sentence(text: string): string {
  // A leading field's name, such as "resources.gpus:", keeps its spelling too.
  const isWord = /^[a-z]+[ ,]/.test(text) && !beginsWithName.test(text);
  const begun = isWord ? text.charAt(0).toUpperCase() + text.slice(1) : text;
  return /[.?!]$|^$/.test(begun) ? begun : `${begun}.`;
}

/** What went wrong and what to do, as sentences. */
export function explain(error: unknown): string {
  if (!(error instanceof ApiError)) {
    return sentence(error instanceof Error ? error.message : String(error));
  }
  return [error.message, withoutFlags(error.detail.hint)].filter(Boolean).map(sentence).join(" ");
}

/** Whether the server has blamed `field`, or a part of it. */
export function blames(error: unknown, field: string): error is ApiError {
  const blamed = error instanceof ApiError ? (error.detail.field ?? "") : "";
  return blamed === field || blamed.startsWith(`${field}.`) || blamed.startsWith(`${field}[`);
}

/** The text for an input's `error`, if the server has blamed its field. */
export function errorAt(error: unknown, field: string): string | undefined {
  if (!blames(error, field)) return undefined;
  const message = error.message.startsWith(`${field}: `)
    ? error.message.slice(field.length + 2)
    : error.message;
  return explain(new ApiError(error.status, { ...error.detail, message }));
}
