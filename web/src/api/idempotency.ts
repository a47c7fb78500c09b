import { useState } from "react";

/** One for as long as a form is open, so that sending it again after a lost reply does nothing twice. */
export function useIdempotencyKey(): { "Idempotency-Key": string } {
  // A page on plain HTTP has no randomUUID.
  const [key] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join("-"));
  return { "Idempotency-Key": key };
}
