#include "api/software_intake.h"

#include "assets/catalogue.h"
#include "model/software_defaults.h"

namespace drover::api {
namespace {

Result<Software> entry_for(const Call& call, const std::string& software) {
  Result<Software> entry =
      assets::Catalogue(call.services.store).get(SoftwareChoice::of(software).name);
  if (entry || entry.error().code != ErrorCode::NotFound) return entry;
  return fail_field("software", entry.error().message, entry.error().hint);
}

Result<WorkloadSpec> expanded(const Call& call, const WorkloadSpec& spec, const Software& entry) {
  const auto has_secret = [&](const std::string& name) {
    const WorkloadSpec asking{
        .project = spec.project.empty() ? std::string(default_name) : spec.project,
        .secret_files = {{"SECRET", name}}};
    return call.services.secrets.values_for(asking, call.caller.name).has_value();
  };
  WorkloadSpec whole = TRY(with_software(spec, entry, has_secret));
  TRY(check_is_whole(whole));
  return whole;
}

}  // namespace

Result<WorkloadSpec> read_spec(const Call& call, const Value& document) {
  auto spec = TRY(from_value<WorkloadSpec>(document));
  if (spec.software.empty()) return spec;
  const Software entry = TRY(entry_for(call, spec.software));
  const Value* type = document.find("type");
  if (type == nullptr || !type->is_scalar()) spec.type = entry.type;
  return expanded(call, spec, entry);
}

Result<WorkloadSpec> patched_with_software(const Call& call, const WorkloadSpec& spec,
                                           const Value& patch) {
  const auto config = call.services.control.config();
  const Value* software = patch.find("software");
  if (software == nullptr || software->text.empty()) {
    WorkloadSpec after = TRY(control::revised(spec, patch, *config));
    if (patch.find("registryLogins") == nullptr) keep_logins_in_step(spec, after);
    TRY(check_is_whole(after));
    return after;
  }
  const Software next = TRY(entry_for(call, software->text));
  const auto previous =
      TRY(assets::Catalogue(call.services.store).find(SoftwareChoice::of(spec.software).name));
  const WorkloadSpec bare = TRY(before_switch(spec, previous ? &*previous : nullptr, next));
  return expanded(call, TRY(control::revised(bare, patch, *config)), next);
}

}  // namespace drover::api
