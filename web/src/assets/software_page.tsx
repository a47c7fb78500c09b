export function SoftwarePage() {
  return null;
}
