#pragma once

// The software that administrators added, and templates.

#include <optional>
#include <string>
#include <vector>

#include "model/software.h"
#include "model/templates.h"
#include "store/database.h"

namespace drover::store {

Result<> put_software(Database& database, const Software& entry);
Result<std::optional<Software>> find_software(Database& database, const std::string& name);
Result<std::vector<Software>> list_software(Database& database);
Result<bool> remove_software(Database& database, const std::string& name);

/// Of the two, one is empty.
struct TemplateOwner {
  std::string user;
  std::string project;
};

Result<> put_template(Database& database, const Template& saved);
Result<std::optional<Template>> find_template(Database& database, const TemplateOwner& owner,
                                              const std::string& name);
Result<std::vector<std::string>> template_names(Database& database, const TemplateOwner& owner);
Result<bool> remove_template(Database& database, const TemplateOwner& owner,
                             const std::string& name);

}  // namespace drover::store
