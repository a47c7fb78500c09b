#pragma once

// A spec that was saved to be submitted again.

#include <optional>
#include <string>
#include <vector>

#include "model/spec.h"

namespace drover {

/// One of `user` and `project` is set.
struct Template {
  std::string name;
  std::optional<std::string> user;
  std::optional<std::string> project;
  std::string description;
  TimePoint updated_at;
  std::string updated_by;
  WorkloadSpec spec;
  std::vector<std::string> warnings;  ///< Only in the reply to saving it.
};
DROVER_RECORD(Template, (), name, user, project, description, updated_at, updated_by, spec,
              warnings)

struct TemplateList {
  std::vector<Template> templates;
  std::int64_t total = 0;
};
DROVER_RECORD(TemplateList, (), templates, total)

struct TemplateRequest {
  std::string workload;  ///< Its id or its name.
  std::string description;
};
DROVER_RECORD(TemplateRequest, (), workload, description)

/// Takes out of `saved.spec` what belonged to one submission, and for a project's template what
/// belonged to one person. Adds a warning for each loss that its users would miss.
void make_reusable(Template& saved);

}  // namespace drover
