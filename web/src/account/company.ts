// Company sign-in leaves the page for the provider's, so the tab keeps what it needs on its return.

import { api } from "../api/client";
import { useChange, useRead } from "../api/queries";
import { localPath } from "./local_path";

const flowKey = "drover.flow";
const nextKey = "drover.next";

export const useSignInMethods = () =>
  useRead(["sign-in-methods"], (signal) => api.GET("/api/v1/sign-in-methods", { signal }));

export function useDeparture(next: string) {
  return useChange(() => api.POST("/api/v1/oidc/flows", { body: { returnPath: "/sign-in" } }), {
    quiet: true,
    onDone: ({ flow, url }) => {
      if (!/^https?:\/\//i.test(url)) throw new Error("the provider's address is not a web page");
      sessionStorage.setItem(flowKey, flow);
      sessionStorage.setItem(nextKey, next);
      location.assign(url);
    },
  });
}

/** The flow is empty if it began in another tab, which the server then refuses. */
export function takeDeparture(): { flow: string; next: string } {
  const [flow = "", next] = [flowKey, nextKey].map((key) => {
    const value = sessionStorage.getItem(key);
    sessionStorage.removeItem(key);
    return value ?? undefined;
  });
  return { flow, next: localPath(next) };
}
