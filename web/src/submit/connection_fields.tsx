import { Text } from "@mantine/core";
import { useState } from "react";
import { blames } from "../api/errors";
import type { Schema } from "../api/types";
import { errorOf, fieldsOf, orNothing, type Binding } from "../ui/binding";
import { FieldError, FieldRow, NumberField, TextField, WordsField } from "../ui/fields";
import { AddButton, RemoveButton } from "./named_rows";
import classes from "./submit.module.css";

type Connection = Schema<"ConnectionSpec">;

const shownKeys = ["name", "port", "path", "users"];

export function ConnectionFields({ bind }: { bind: Binding<Connection[]> }) {
  const connections = bind.value ?? [];
  // Rows go by their place, so what is half typed in them must not outlast a removal.
  const [removals, setRemovals] = useState(0);
  const isAtInput = connections.some((_, place) =>
    shownKeys.some((key) => blames(bind.refusal, `${bind.field}[${place}].${key}`)),
  );
  return (
    <>
      <Text c="dimmed">Web applications that it serves, besides those of its software.</Text>
      {connections.map((connection, place) => {
        const update = (change: (before: Connection) => Connection) =>
          bind.update((all) => all?.map((each, at) => (at === place ? change(each) : each)));
        const field = fieldsOf(connection, update, bind.refusal, `${bind.field}[${place}]`);
        const remove = () => {
          bind.set(orNothing(connections.filter((_, at) => at !== place)));
          setRemovals(removals + 1);
        };
        return (
          <div
            key={`${removals} ${place}`}
            className={classes.item}
            role="group"
            aria-label={`Connection ${place + 1}`}
          >
            <FieldRow>
              <TextField bind={field("name")} label="Name" placeholder="tensorboard" />
              <NumberField
                bind={field("port")}
                label="Port"
                placeholder={connection.socket ? "A socket" : "A free one"}
              />
              <TextField bind={field("path")} label="Path" placeholder="/" />
              <WordsField
                bind={field("users")}
                label="Shared with"
                placeholder={connection.public ? "Anybody" : "Only you"}
              />
            </FieldRow>
            <RemoveButton what={`connection ${place + 1}`} onClick={remove} />
          </div>
        );
      })}
      <AddButton noun="connection" onClick={() => bind.set([...connections, {}])} />
      <FieldError>{!isAtInput && errorOf(bind)}</FieldError>
    </>
  );
}
