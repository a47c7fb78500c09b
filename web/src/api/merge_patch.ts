// JSON merge patches (RFC 7386), in which null removes a field.

function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function merged(target: unknown, patch: unknown): unknown {
  if (!isMap(patch)) return patch ?? undefined;
  return withPatch(isMap(target) ? target : {}, patch);
}

/** For a patch that the server made for this kind of record. */
export function withPatch<Shape extends object>(target: Shape, patch: unknown): Shape {
  const changes = Object.entries(isMap(patch) ? patch : {}).map(
    ([key, value]) => [key, merged(Reflect.get(target, key), value)] as const,
  );
  return { ...target, ...Object.fromEntries(changes) };
}

/** The patch that makes `after` of `before`. */
export function patchBetween(before: object, after: object): object {
  const old = new Map<string, unknown>(Object.entries(before));
  const now = new Map<string, unknown>(Object.entries(after));
  const changes = [...new Set([...now.keys(), ...old.keys()])].flatMap((key) => {
    const [was, is] = [old.get(key) ?? null, now.get(key) ?? null];
    if (JSON.stringify(was) === JSON.stringify(is)) return [];
    return [[key, isMap(was) && isMap(is) ? patchBetween(was, is) : is] as const];
  });
  return Object.fromEntries(changes);
}
