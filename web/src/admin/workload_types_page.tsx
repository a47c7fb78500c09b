export function WorkloadTypesPage() {
  return null;
}
