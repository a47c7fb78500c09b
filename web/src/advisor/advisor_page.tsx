import { useUrlState } from "../shell/url_state";
import { Page } from "../ui/page";
import { UrlTabs } from "../ui/url_tabs";
import { Advice, ExportButton } from "./advice";
import { Catalogue } from "./catalogue";
import { Policies } from "./policies";
import { Profiles } from "./profiles";

export function AdvisorPage() {
  const tab = useUrlState().get("tab") ?? "advice";
  return (
    <Page title="Hardware advisor" actions={tab === "advice" && <ExportButton />}>
      <UrlTabs
        label="Advisor"
        tabs={[
          { name: "advice", title: "Advice", content: <Advice /> },
          { name: "policies", title: "Policies", content: <Policies /> },
          { name: "profiles", title: "Profiles", content: <Profiles /> },
          { name: "catalogue", title: "Catalogue", content: <Catalogue /> },
        ]}
      />
    </Page>
  );
}
