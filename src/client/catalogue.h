#pragma once

// The calls about the software catalogue and templates.

#include "client/client.h"
#include "model/software.h"
#include "model/templates.h"

namespace drover::client {

Result<Reply<SoftwareList>> list_software(Client& client, Page page);
Result<Reply<Software>> get_software(Client& client, std::string_view name);
Result<Reply<AddedSoftware>> add_software(Client& client, const Software& entry);
Result<std::string> delete_software(Client& client, std::string_view name);

// With no `project`, the caller's own; or, to list and get, their projects' too.
Result<Reply<TemplateList>> list_templates(Client& client, const std::string& project, Page page);
Result<Reply<Template>> get_template(Client& client, std::string_view project,
                                     std::string_view name);
Result<Reply<Template>> save_template(Client& client, std::string_view project,
                                      std::string_view name, const TemplateRequest& request);
Result<std::string> delete_template(Client& client, std::string_view project,
                                    std::string_view name);

/// The one that a submission to `project` means: the caller's own comes first.
Result<Reply<Template>> template_to_submit(Client& client, const std::string& project,
                                           std::string_view name);

}  // namespace drover::client
