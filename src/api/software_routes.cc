// The routes about the software catalogue.

#include "api/policies.h"
#include "api/route.h"
#include "assets/catalogue.h"
#include "base/text.h"
#include "model/reorganizing.h"

namespace drover::api {
namespace {

assets::Catalogue catalogue_of(const Call& call) {
  return assets::Catalogue(call.services.store);
}

Result<> list_entries(Call& call) {
  const store::Window window = TRY(call.window());
  auto [items, total] = page_of(TRY(catalogue_of(call).list()), window);
  return call.reply_json(to_value(SoftwareList{std::move(items), total}));
}

Result<> get_entry(Call& call) {
  return call.reply_json(to_value(TRY(catalogue_of(call).get(call.id))));
}

Result<> put_entry(Call& call) {
  Value document = *TRY(call.document());
  if (document.kind == Value::Kind::map && document.find("name") == nullptr) {
    document.add("name", Value::of(call.id));
  }
  Software entry = TRY(read_software(document));
  if (entry.name != call.id) {
    return fail_field("name",
                      formatted("it is {}, and the path has {}", entry.name, quote(call.id)),
                      "make them the same, or leave it out");
  }
  if (entry.policy) {
    TRY(check_policy_pools(*entry.policy, names_in(call.services.control.config()->pools)));
  }
  AddedSoftware added{TRY(catalogue_of(call).put(std::move(entry)))};
  if (added.policy) warn_of_policy(call, *added.policy, "", added.warnings);
  return call.reply_json(to_value(added));
}

Result<> delete_entry(Call& call) {
  TRY(catalogue_of(call).remove(call.id));
  return call.reply_json(Value::map());
}

}  // namespace

std::vector<Route> software_routes() {
  using enum Permission;
  constexpr Content entry = json_of<Software>;
  return {
      Route("GET", "/api/v1/software", signed_in, list_entries, "listSoftware",
            "List the entries of the software catalogue")
          .paged()
          .gives(json_of<SoftwareList>),
      Route("GET", "/api/v1/software/{name}", signed_in, get_entry, "getSoftware",
            "Show an entry, with its versions and the credentials that it needs")
          .gives(entry),
      Route("PUT", "/api/v1/software/{name}", administrator, put_entry, "addSoftware",
            "Add or replace an entry, or override a shipped one")
          .takes(entry)
          .gives(json_of<AddedSoftware>),
      Route("DELETE", "/api/v1/software/{name}", administrator, delete_entry, "deleteSoftware",
            "Delete an entry that was added; no workload changes")
          .gives(json_of<Value>),
  };
}

}  // namespace drover::api
