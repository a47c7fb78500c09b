#include "model/connections.h"

#include "model/serving.h"

namespace drover {

std::vector<ConnectionSpec> connections_of(const WorkloadSpec& spec) {
  std::vector<ConnectionSpec> all = spec.connections;
  if (spec.type != WorkloadType::inference) return all;
  const Serving serving = spec.serving.value_or(Serving{});
  all.push_back({serving, std::string(serving_connection), serving.port});
  return all;
}

std::vector<Sharing*> sharings_in(WorkloadSpec& spec) {
  std::vector<Sharing*> all;
  all.reserve(spec.connections.size() + 1);
  for (Sharing& sharing : spec.connections) all.push_back(&sharing);
  if (spec.serving) all.push_back(&*spec.serving);
  return all;
}

std::string field_of_connection(const WorkloadSpec& spec, std::size_t index) {
  return index < spec.connections.size() ? formatted("connections[{}]", index) : "serving";
}

}  // namespace drover
