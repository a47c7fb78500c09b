import { workloadKey } from "../api/types";
import type { TabProps } from "../details/tab_props";
import { Loaded } from "../ui/loaded";
import { Diagram } from "./diagram";
import { useStructure } from "./use_structure";

export function StructureTab({ workload }: TabProps) {
  const { query, root } = useStructure(workload);
  return (
    <Loaded query={query}>
      {(structure) =>
        root && <Diagram workload={workloadKey(workload)} structure={structure} root={root} />
      }
    </Loaded>
  );
}
