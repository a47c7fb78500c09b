import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useEffect, useRef, useState } from "react";
import { ApiError } from "../api/errors";
import { queryClient } from "../api/queries";
import type { Workload } from "../api/types";
import { blamed, reveal, unsendable } from "../ui/fields";
import { notifyDone } from "../ui/notify";
import type { Draft } from "./draft";

/** A refusal in the server's manner, of what only the page can know. */
export function refusalAt(field: string, message: string, hint: string): ApiError {
  return new ApiError(400, { code: "Invalid", message, hint, field, line: null });
}

/** Sends a draft, and goes on to the new workload, or else to the field at fault. */
export function useCreation(
  draft: Pick<Draft<unknown>, "idempotencyKey" | "forget">,
  variant: string,
  trialRefusal: Error | undefined,
  send: (key: string) => Promise<Workload[]>,
) {
  const navigate = useNavigate();
  const form = useRef<HTMLFormElement>(null);
  const key = `${draft.idempotencyKey}-${variant}`;
  const change = useMutation({
    mutationFn: send,
    onSuccess: (made) => {
      const [first, second] = made;
      draft.forget();
      notifyDone(
        `Created ${made.map(({ name }) => name).join(", ")}`,
        made.flatMap(({ warnings }) => warnings),
      );
      void navigate(
        first && !second
          ? { to: "/workloads/$id", params: { id: String(first.id) }, replace: true }
          : { to: "/workloads", replace: true },
      );
    },
  });
  const error = change.variables === key ? change.error : null;
  const isRefused = error instanceof ApiError && error.status >= 400 && error.status < 500;
  // Its cause may be mended outside the draft, as by saving a secret. A dry run then tells.
  const { reset } = change;
  const isConfirmed = isRefused && trialRefusal?.message === error.message;
  useEffect(() => void (isConfirmed && reset()), [isConfirmed, reset]);
  useEffect(() => {
    if (!isRefused) return;
    return queryClient.getMutationCache().subscribe((event) => {
      if (event.type === "updated" && event.action.type === "success") reset();
    });
  }, [isRefused, reset]);
  // The server may blame a field that the form does not have.
  const [isShown, setShown] = useState(false);
  useEffect(() => setShown(Boolean(form.current?.querySelector(blamed))), [error, trialRefusal]);
  useEffect(() => void (error && reveal(form.current, blamed)), [error]);
  return {
    refusal: isRefused ? error : undefined,
    show: isShown ? () => reveal(form.current, blamed) : undefined,
    frame: {
      ref: form,
      isCreating: change.isPending || change.isSuccess,
      failure: isRefused ? null : error,
      onCreate: () => reveal(form.current, unsendable) || change.mutate(key),
    },
  };
}
