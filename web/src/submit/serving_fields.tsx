import { Stack } from "@mantine/core";
import type { Schema } from "../api/types";
import type { Fields } from "../ui/binding";
import {
  CheckField,
  ChoiceField,
  FieldRow,
  NumberField,
  TextField,
  WordsField,
} from "../ui/fields";
import { Section } from "../ui/page";

export function ServingFields({ field }: { field: Fields<Schema<"Serving">> }) {
  return (
    <Section title="Serving">
      <Stack gap={14}>
        <FieldRow>
          <NumberField
            bind={field("minReplicas")}
            label="Fewest replicas"
            placeholder="1"
            description="0 scales to zero"
          />
          <NumberField bind={field("maxReplicas")} label="Most replicas" placeholder="The same" />
          <ChoiceField
            bind={field("metric")}
            label="Scale on"
            placeholder="Nothing"
            choices={[
              ["concurrency", "Requests under way"],
              ["throughput", "Requests a second"],
              ["latency", "Latency in ms"],
            ]}
          />
          <NumberField bind={field("target")} label="Target" description="For each replica" />
        </FieldRow>
        <FieldRow>
          <NumberField bind={field("port")} label="Port" placeholder="A free one, as $PORT" />
          <NumberField
            bind={field("concurrencyLimit")}
            label="Requests at a time"
            placeholder="No limit"
          />
          <TextField
            bind={field("scaleToZeroAfter")}
            label="Scale to zero after"
            placeholder="1m"
          />
          <WordsField bind={field("users")} label="Also open to users" placeholder="Only you" />
        </FieldRow>
        <CheckField
          bind={field("public")}
          label="Public: anybody with its URL may call it, with no token"
        />
      </Stack>
    </Section>
  );
}
