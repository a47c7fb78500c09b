import { Button, Group, Tabs, Text } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { Link } from "@tanstack/react-router";
import type { ReactNode, Ref } from "react";
import { explain } from "../api/errors";
import { Callout } from "../ui/status";
import { allKinds, isKind, kinds, type Kind } from "./kinds";
import classes from "./submit.module.css";

interface Props {
  kind: Kind;
  /** Without it, the kind is settled. */
  onKind?: (kind: Kind) => void;
  /** The dry run's answer. */
  answer: ReactNode;
  isStale: boolean;
  /** Below the button. */
  equivalents: ReactNode;
  action?: string;
  isCreating: boolean;
  isUploading: boolean;
  /** Of the last try to create it, unless the answer has it. */
  failure: Error | null;
  onCreate: () => void;
  onStartOver?: () => void;
  children: ReactNode;
  ref: Ref<HTMLFormElement>;
}

/** The fields, and beside them what would come of them. Enter alone creates nothing. */
export function FormFrame(props: Props) {
  const { kind, onKind, isCreating, isUploading, failure, onCreate, onStartOver } = props;
  useHotkeys([["mod+Enter", () => !isCreating && !isUploading && onCreate()]], []);
  const fields = <div className={classes.fields}>{props.children}</div>;
  return (
    <form
      ref={props.ref}
      className={classes.columns}
      aria-label="New workload"
      onSubmit={(event) => event.preventDefault()}
    >
      {onKind ? (
        <Tabs
          value={kind}
          onChange={(next) => next && isKind(next) && onKind(next)}
          activateTabWithKeyboard={false}
          miw={0}
        >
          <Tabs.List className={classes.kinds} aria-label="Kind" mb="lg" mt={-8}>
            {allKinds.map((each) => (
              <Tabs.Tab key={each} value={each}>
                {kinds[each].title}
              </Tabs.Tab>
            ))}
          </Tabs.List>
          <Tabs.Panel value={kind}>{fields}</Tabs.Panel>
        </Tabs>
      ) : (
        fields
      )}
      <div className={classes.aside}>
        <section className={classes.panel} aria-label="Outlook">
          <div className={classes.answer} aria-live="polite" aria-busy={props.isStale}>
            {props.answer}
          </div>
          {failure && <Callout tone="bad">{explain(failure)}</Callout>}
          <Group gap="xs">
            <Button flex={1} loading={isCreating} disabled={isUploading} onClick={onCreate}>
              {isUploading ? "Uploading files" : (props.action ?? "Create workload")}
            </Button>
            {onStartOver ? (
              <Button variant="default" onClick={onStartOver}>
                Start over
              </Button>
            ) : (
              <Button variant="default" component={Link} to="/workloads">
                Cancel
              </Button>
            )}
          </Group>
        </section>
        {props.equivalents}
      </div>
    </form>
  );
}

/** In place of an answer, while there is nothing to ask about. */
export function Prompt({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div>
      <div className={classes.verdict}>{title}</div>
      <Text c="dimmed" className={classes.sentence}>
        {children}
      </Text>
    </div>
  );
}
