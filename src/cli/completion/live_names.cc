#include "cli/completion/live_names.h"

#include <algorithm>
#include <set>

#include "base/json.h"
#include "base/text.h"
#include "client/unprompted.h"

namespace drover::cli::completion {
namespace {

/// Of the live ones, and as many of those that have ended.
constexpr std::int64_t most_workloads = 200;

struct Listing {
  std::string_view noun;
  std::string_view path;
  std::string_view key = "name";
  bool is_paged = true;
};

constexpr Listing listings[] = {
    {"project", "/projects"},
    {"department", "/departments"},
    {"user", "/users"},
    {"pool", "/pools", "name", false},
    {"queue", "/queues", "name", false},
    {"node", "/nodes"},
    {"license", "/licenses"},
    {"software", "/software"},
    {"template", "/templates"},
    {"data-source", "/data-sources"},
    {"secret", "/secrets"},
    {"hardware", "/hardware"},
    {"profile", "/profiles", "id"},
    {"token", "/tokens", "id"},
};

const Listing* listing_of(std::string_view noun) {
  const auto* found = std::ranges::find(listings, noun, &Listing::noun);
  return found == std::end(listings) ? nullptr : found;
}

Result<Candidates> fetch_names(const Listing& listing) {
  client::Client client = TRY(client::connect_unprompted());
  client::Call call{.path = std::string(listing.path)};
  if (listing.is_paged) call.query.emplace_back("limit", std::to_string(client::largest_page));
  std::string json;
  TRY(client.download(call, [&](std::string_view bytes) -> Result<> {
    json += bytes;
    return {};
  }));
  const Value reply = TRY(parse_json(json));
  const auto list = std::ranges::find(reply.items, Value::Kind::list, &Value::kind);
  Candidates names;
  if (list == reply.items.end()) return names;
  for (const Value& item : list->items) {
    if (const Value* name = item.find(listing.key)) names.push_back({name->text});
  }
  return names;
}

/// The live ones first, and then the latest first: the order in which a name is looked up.
Result<std::vector<WorkloadReport>> fetch_workloads(const std::string& search) {
  client::Client client = TRY(client::connect_unprompted());
  std::vector<WorkloadReport> all;
  for (const char* filter :
       {"phase!=Completed,phase!=Failed,phase!=Stopped", "phase==Completed|Failed|Stopped"}) {
    auto reply = TRY(client.list({{.search = search, .filters = {filter}}, {most_workloads}}));
    std::ranges::move(reply.value.workloads, std::back_inserter(all));
  }
  return all;
}

}  // namespace

bool is_listed(std::string_view noun) {
  return listing_of(noun) != nullptr;
}

Candidates live_names(std::string_view noun) {
  const Listing* listing = listing_of(noun);
  return listing == nullptr ? Candidates() : fetch_names(*listing).value_or(Candidates());
}

Candidates live_workloads(std::string_view typed, PhaseTest is_wanted) {
  const bool may_be_id = parse_integer(typed).has_value();
  const auto workloads = fetch_workloads(may_be_id ? "" : std::string(typed));
  if (!workloads) return {};
  std::map<std::string_view, int> live;
  for (const WorkloadReport& each : *workloads) live[each.name] += has_ended(each.phase) ? 0 : 1;
  Candidates found;
  std::set<std::string_view> taken;
  for (const WorkloadReport& each : *workloads) {
    const bool is_first = taken.insert(each.name).second;
    if (!is_wanted(each.phase)) continue;
    const std::string id = std::to_string(each.id);
    const bool has_usable_name = !each.name.empty() && !each.name.starts_with('-') &&
                                 !parse_integer(each.name) && live[each.name] < 2;
    if (is_first && has_usable_name) {
      found.push_back({each.name, formatted("{}, {}", id, name_of(each.phase))});
    }
    if (may_be_id || !has_usable_name) {
      found.push_back({id, formatted("{}, {}", each.name, name_of(each.phase))});
    }
  }
  return found;
}

}  // namespace drover::cli::completion
