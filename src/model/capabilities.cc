#include "model/capabilities.h"

namespace drover {

Result<> check_capabilities(const WorkloadSpec& spec, const Capabilities& engine) {
  const auto refuse = [](std::string_view field, std::string_view what, std::string hint) {
    return fail_field(field, formatted("this version of Drover cannot {}", what), std::move(hint),
                      ErrorCode::Unsupported);
  };
  if (spec.type == WorkloadType::inference) {
    return refuse("type", "run inference services", "use type workspace for a long-running server");
  }
  if (!spec.image.empty() && !engine.images) {
    return refuse("image", "run container images", "remove it to run the command on the host");
  }
  if (!spec.resources.slice().is_whole() && !engine.gpu_fractions) {
    return refuse("resources.gpus", "share a GPU", "ask for a whole one");
  }
  return {};
}

}  // namespace drover
