import type { Schema } from "../api/types";

export type Source = Schema<"DataSourceReport">;
export type Kind = Source["kind"];

export const kinds: readonly (readonly [Kind, string])[] = [
  ["git", "Git repository"],
  ["s3", "S3 bucket"],
  ["host-path", "Host path"],
  ["pvc", "Kubernetes claim"],
  ["config-files", "Config files"],
  ["secret-files", "Secret files"],
];

export function titleOfKind(kind: Kind): string {
  return new Map(kinds).get(kind) ?? kind;
}

/** Where its data is. */
export function placeOf({ git, s3, hostPath, pvc, secretFiles, configFiles }: Source): string {
  if (git) return [git.url, git.revision].filter(Boolean).join(" @ ");
  if (s3) return `s3://${[s3.bucket, s3.prefix].filter(Boolean).join("/")}`;
  return hostPath || pvc || Object.keys({ ...secretFiles, ...configFiles }).join(", ");
}
