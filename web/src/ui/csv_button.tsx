import { Button } from "@mantine/core";
import { Download } from "lucide-react";
import { download } from "../api/passes";

/** `target` is from `targetOf`. */
export function CsvButton({ target, fileName }: { target: string; fileName: string }) {
  return (
    <Button
      variant="default"
      leftSection={<Download size={14} />}
      onClick={() => download(target, fileName)}
    >
      Download CSV
    </Button>
  );
}
