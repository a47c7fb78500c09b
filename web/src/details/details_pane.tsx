export function DetailsPane(_: { id: string; onClose: () => void }) {
  return null;
}
