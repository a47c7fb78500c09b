// The server's hints are written for the CLI. Here the same things are fields and buttons.

const rewordings: [RegExp, string][] = [
  [/pass --gpus 0 to run without/, "ask for none to run without"],
  [/pass --(?:gpus|gpu-memory|cpus|memory|nodes) (\S+) or less/, "ask for $1 or less"],
  [/(?:pass|use) --(project|queue|pool) /, "choose $1 "],
  [/, as in --metric .*/, ""],
  [/as in --(?:target|idle-gpus-after|provider) /, "such as "],
  [/such as --gpus (\S+),/, "such as $1 GPUs,"],
  [/ with --(?:image|project)\b/, ""],
  [/name a pool with --pool/, "give it for one pool"],
  [/ with --idle-gpus-warn-before, or `none`/, ", or leave it empty"],
  [/with --min-replicas 0/, "with 0 as its fewest replicas"],
  [/bring files with --input or a data source/, "upload files, or use a data source"],
  [/with secretFiles or --secret-file/, "with secretFiles"],
  [/add --type inference/, "make its type inference"],
  [/add --unix-account (\S+) if/, "give it the Unix account $1 if"],
  [/^`drover list` shows the workloads.*/, "look for it among the workloads, or the deleted ones"],
  [/^with --force,/, "if it is deleted even so,"],
  [/use one that was created without --read-only/, "sign in another way to make changes"],
];

/** A whole `command` keeps its flags, and so does a hint about a job script's directives. */
export function withoutFlags(hint: string): string {
  return rewordings.reduce((text, [flags, words]) => text.replace(flags, words), hint);
}
