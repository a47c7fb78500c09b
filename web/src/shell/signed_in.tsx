import { useRouter } from "@tanstack/react-router";
import { lazy, Suspense, useEffect, useState } from "react";
import { CallerContext } from "../api/caller";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import { useToken } from "../api/session";
import { Loaded } from "../ui/loaded";
import { Frame } from "./frame";

const TotpRequiredPage = lazy(async () => ({
  default: (await import("../account/totp_required_page")).TotpRequiredPage,
}));

/** Lets only somebody who is signed in see its pages. Others sign in, and come back by `next`. */
export function SignedIn() {
  const token = useToken();
  const router = useRouter();
  useEffect(() => {
    const { href, pathname } = router.latestLocation;
    if (token || pathname === "/sign-in") return;
    void router.navigate({
      to: "/sign-in",
      search: { next: href === "/" ? undefined : href },
      replace: true,
    });
  }, [token, router]);
  return token && <Session key={token} />;
}

function Session() {
  const me = useRead(["me"], (signal) => api.GET("/api/v1/me", { signal }), { live: 15_000 });
  // That page outlasts the need for it, since it goes on to show the recovery codes.
  const [isEnrolling, setEnrolling] = useState(false);
  if (me.data?.needsTotp && !isEnrolling) setEnrolling(true);
  return (
    <Loaded query={me}>
      {(caller) => (
        <CallerContext value={caller}>
          {isEnrolling ? (
            <Suspense>
              <TotpRequiredPage onDone={() => void me.refetch().then(() => setEnrolling(false))} />
            </Suspense>
          ) : (
            <Frame />
          )}
        </CallerContext>
      )}
    </Loaded>
  );
}
