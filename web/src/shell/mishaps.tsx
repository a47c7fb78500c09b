import { Button } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import { CircleAlert, Compass } from "lucide-react";
import { explain } from "../api/errors";
import { Empty } from "../ui/empty";
import { Page } from "../ui/page";

export function NoSuchPage() {
  return (
    <Page title="Not found" fill>
      <Empty
        icon={Compass}
        title="There is no such page"
        action={
          <Button component={Link} to="/workloads" variant="default">
            Go to workloads
          </Button>
        }
      >
        Check the address, or press Ctrl+K to search.
      </Empty>
    </Page>
  );
}

/** Most often, a page's code was asked for while the server was away, or after its upgrade. */
export function Crash({ error }: { error: unknown }) {
  return (
    <Empty
      icon={CircleAlert}
      title="This could not be shown"
      action={<Button onClick={() => location.reload()}>Reload</Button>}
    >
      {explain(error)} Your workloads are not affected.
    </Empty>
  );
}
