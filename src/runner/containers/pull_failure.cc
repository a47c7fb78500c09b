#include "runner/containers/pull_failure.h"

#include "runner/containers/registries.h"

namespace drover::runner::containers {

Failure explain_pull_failure(const protocol::Containers& containers, std::string_view image,
                             std::string_view errors) {
  const std::string asked = registry_to_ask(containers, protocol::name_of_pulled(image).registry);
  return protocol::explain_pull_failure(
      {image, errors, asked, login_for(containers, asked), containers.logins});
}

}  // namespace drover::runner::containers
