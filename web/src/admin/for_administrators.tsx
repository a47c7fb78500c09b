import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { useCaller } from "../api/caller";
import { Empty } from "../ui/empty";
import { Page } from "../ui/page";

/** Asks the server nothing for anybody else, since each refusal would enter the audit log. */
export function ForAdministrators({ title, children }: { title: string; children: ReactNode }) {
  if (useCaller().administrator) return children;
  return (
    <Page title={title}>
      <Empty icon={Lock} title="Not allowed">
        This page is for the server's administrators.
      </Empty>
    </Page>
  );
}
