import { Button, SegmentedControl, Text } from "@mantine/core";
import { Copy, Download } from "lucide-react";
import { memo, useState } from "react";
import { api } from "../api/client";
import { downloadText } from "../api/passes";
import { useRead } from "../api/queries";
import { workloadKey } from "../api/types";
import { copyText } from "../ui/copy_button";
import { Loaded } from "../ui/loaded";
import { notifyDone, notifyFailure } from "../ui/notify";
import type { TabProps } from "./tab_props";
import classes from "./yaml.module.css";
import { tokensOf } from "./yaml_tokens";

/** Longer text, such as a sweep's table, is shown plain. */
const mostColoured = 100_000;

const Yaml = memo(function Yaml({ text }: { text: string }) {
  return (
    <pre className={classes.yaml} tabIndex={0} role="group" aria-label="YAML text">
      {text.length > mostColoured
        ? text
        : tokensOf(text.trimEnd()).map((tokens, line) => (
            <span key={line} className={classes.line}>
              {tokens.map((token, place) => (
                <span key={place} data-kind={token.kind}>
                  {token.text}
                </span>
              ))}
              {"\n"}
            </span>
          ))}
    </pre>
  );
});

export function YamlTab({ workload, element, object }: TabProps) {
  const id = workloadKey(workload);
  const [source, setSource] = useState("workload");
  const part = object ?? element;
  const query = source === "objects" ? { objects: true } : { element: part };
  const yaml = useRead(
    ["yaml", id, query],
    (signal) =>
      api.GET("/api/v1/workloads/{id}/yaml", {
        params: { path: { id }, query },
        parseAs: "text",
        signal,
      }),
    { live: 5000 },
  );
  const text = yaml.data;
  const copy = () =>
    copyText(text ?? "").then(() => notifyDone("The YAML is on the clipboard"), notifyFailure);
  return (
    <>
      <div className={classes.bar}>
        {workload.namespace !== null && !part ? (
          <SegmentedControl
            aria-label="Resource"
            mr="auto"
            value={source}
            onChange={setSource}
            data={[
              { value: "workload", label: "Workload" },
              { value: "objects", label: "Kubernetes objects" },
            ]}
          />
        ) : (
          <Text c="dimmed" truncate flex={1} miw={0}>
            {part}
          </Text>
        )}
        <Button
          variant="default"
          leftSection={<Copy size={14} />}
          disabled={!text}
          onClick={() => void copy()}
        >
          Copy to clipboard
        </Button>
        <Button
          variant="default"
          leftSection={<Download size={14} />}
          disabled={!text}
          onClick={() => downloadText(text ?? "", `${workload.name}.yaml`)}
        >
          Download YAML
        </Button>
      </div>
      <Loaded query={yaml}>{(loaded) => <Yaml text={loaded} />}</Loaded>
    </>
  );
}
