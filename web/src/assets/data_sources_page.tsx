export function DataSourcesPage() {
  return null;
}
