import { useDataSources } from "../api/reads";
import type { Workload } from "../api/types";
import { placeOf, titleOfKind } from "../assets/data_source_kinds";
import { DataTable } from "../ui/data_table";
import { Loaded } from "../ui/loaded";

/** Its sources as they are defined now. A project's own comes before its department's. */
export function DataSourcesTable({
  workload: { spec, project, department },
}: {
  workload: Workload;
}) {
  return (
    <Loaded query={useDataSources()}>
      {({ dataSources }) => {
        const rows = (spec.dataSources ?? []).map((name) => {
          const named = dataSources.filter((each) => each.name === name);
          const source =
            named.find((each) => each.project === project) ??
            named.find((each) => department !== null && each.department === department);
          return { name, source };
        });
        return (
          <DataTable
            label="Data sources"
            rows={rows}
            rowKey={({ name }) => name}
            columns={[
              { title: "Data source", cell: ({ name }) => name },
              {
                title: "Type",
                cell: ({ source }) =>
                  source ? titleOfKind(source.kind) : "Removed, or hidden from you",
              },
              { title: "From", wrap: true, cell: ({ source }) => source && placeOf(source) },
              { title: "Mount path", cell: ({ source }) => source?.mountPath },
              {
                title: "Access",
                cell: ({ source }) => source && (source.readOnly ? "Read-only" : "Read and write"),
              },
            ]}
          />
        );
      }}
    </Loaded>
  );
}
