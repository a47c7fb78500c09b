export function PasswordLinkPage() {
  return null;
}
