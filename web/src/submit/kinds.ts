import {
  BrainCircuit,
  Dices,
  FileCode,
  FileTerminal,
  Globe,
  Laptop,
  ListChecks,
} from "lucide-react";

/** The ways to begin, by their `kind` in the URL. */
export const kinds = {
  workspace: { title: "Workspace", icon: Laptop, text: "A notebook, editor or shell to work in" },
  training: { title: "Training", icon: BrainCircuit, text: "On one node or many; may borrow GPUs" },
  batch: { title: "Batch job", icon: ListChecks, text: "A command that runs to its end" },
  inference: { title: "Inference", icon: Globe, text: "A model behind a URL, with scaling" },
  sweep: { title: "Sweep", icon: Dices, text: "Many runs, each with its own values" },
  yaml: { title: "Via YAML", icon: FileCode, text: "A Drover spec or a Kubernetes manifest" },
  script: { title: "Job script", icon: FileTerminal, text: "A script for Slurm, PBS or LSF" },
};

export type Kind = keyof typeof kinds;
export type FileKind = "yaml" | "script";
export type FormKind = Exclude<Kind, FileKind>;

export function isKind(text: string | undefined): text is Kind {
  return text !== undefined && Object.hasOwn(kinds, text);
}

export const allKinds = Object.keys(kinds).filter(isKind);
