export function TotpRequiredPage() {
  return null;
}
