export function NewWorkloadMenu() {
  return null;
}
