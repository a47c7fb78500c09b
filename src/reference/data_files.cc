#include "reference/data_files.h"

#include "base/embed.h"

DROVER_EMBED(spec_fields, DROVER_REFERENCE_DIR "/spec_fields.yaml")
DROVER_EMBED(config_fields, DROVER_REFERENCE_DIR "/config_fields.yaml")
DROVER_EMBED(api_fields, DROVER_REFERENCE_DIR "/api_fields.yaml")
DROVER_EMBED(routes, DROVER_REFERENCE_DIR "/routes.yaml")
DROVER_EMBED(variables, DROVER_REFERENCE_DIR "/variables.yaml")

namespace drover::reference {

std::array<DataFile, 3> field_files() {
  return {{{"spec_fields.yaml", embedded_spec_fields_file()},
           {"config_fields.yaml", embedded_config_fields_file()},
           {"api_fields.yaml", embedded_api_fields_file()}}};
}

DataFile route_file() {
  return {"routes.yaml", embedded_routes_file()};
}

DataFile variable_file() {
  return {"variables.yaml", embedded_variables_file()};
}

}  // namespace drover::reference
