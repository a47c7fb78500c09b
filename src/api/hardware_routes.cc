// The routes about the hardware catalogue, and the advice that rests on it.

#include <algorithm>
#include <array>

#include "advisor/request_checks.h"
#include "advisor/wording.h"
#include "api/access.h"
#include "api/evidence.h"
#include "assets/hardware_catalogue.h"
#include "base/text.h"
#include "formats/hardware.h"
#include "model/partitions.h"

namespace drover::api {
namespace {

assets::HardwareCatalogue catalogue_of(const Call& call) {
  return assets::HardwareCatalogue(call.services.store);
}

Result<> list_sets(Call& call) {
  const store::Window window = TRY(call.window());
  auto [items, total] = page_of(TRY(catalogue_of(call).list()), window);
  return call.reply_json(to_value(HardwareList{std::move(items), total}));
}

Result<std::string> read_table(Call& call) {
  std::string bytes;
  std::array<char, 65536> buffer{};
  while (std::ssize(bytes) <= formats::largest_hardware_file.count) {
    const std::size_t count = TRY(call.exchange.read_body(buffer));
    if (count == 0) return bytes;
    bytes.append(buffer.data(), count);
  }
  return fail(ErrorCode::TooLarge,
              "the table is over the limit of " + format_bytes(formats::largest_hardware_file),
              "keep only the rows that you need");
}

Result<> import_set(Call& call) {
  const std::string bytes = TRY(read_table(call));
  const HardwareSet set = TRY(formats::read_hardware(bytes, {.name = call.text("name"),
                                                             .provider = call.text("provider"),
                                                             .currency = call.text("currency"),
                                                             .source = call.text("source"),
                                                             .date = call.text("date"),
                                                             .imported_at = now()}));
  const std::vector<HardwareSetSummary> before = TRY(catalogue_of(call).list());
  TRY(catalogue_of(call).put(set));
  HardwareSetSummary summary = static_cast<const HardwareSetSummary&>(set);
  if (const auto old = std::ranges::find(before, set.name, &HardwareSetSummary::name);
      old != before.end()) {
    summary.notes.push_back(formatted(
        "it replaces all of the {} set {}, which had {} from {}; under another name, both count",
        old->imported_at ? "imported" : "shipped", old->name, count_of(old->figures, "figure"),
        quote(old->source)));
  }
  return call.reply_json(to_value(summary));
}

Result<> remove_set(Call& call) {
  TRY(catalogue_of(call).remove(call.id));
  return call.reply_json(Value::map());
}

/// The project whose measurements count; empty if the caller may not see them.
Result<std::string> measured_project(const Call& call, const std::string& given) {
  const std::string name = given.empty() ? std::string(default_name) : given;
  if (std::ranges::count(known_projects(call), name) == 0) return no_such_project(call, name);
  return name == default_name || call.rights.sees_into(name) ? name : "";
}

/// All pools, if no queue is named.
Result<std::vector<std::string>> pools_of(const Call& call, const std::string& name) {
  const auto config = call.services.control.config();
  const QueueConfig* named = queue_named(name, *config);
  QueueConfig queue = named == nullptr ? QueueConfig{} : *named;
  if (!name.empty() && (named == nullptr || !show_to_caller(call, queue))) {
    return fail_field("queue", "there is no queue " + quote(name), "see `drover queue list`");
  }
  std::vector<std::string> names;
  for (const PoolConfig& pool : config->pools) {
    if (name.empty() || reaches(queue, pool.name)) names.push_back(pool.name);
  }
  return names;
}

Result<HardwareAdvice> advice_for(Call& call) {
  auto request = TRY(from_value<AdviceRequest>(*TRY(call.document())));
  if (request.job.gpus == Milli{} && !request.job.cpus) request.job.cpus = whole(1);
  TRY(advisor::check_numbers(request));
  const std::vector<std::string> names = TRY(pools_of(call, request.queue));
  const auto pools = TRY(describe_pools(call.services, names, request.job, request.queue, true));
  const std::string project = TRY(measured_project(call, request.project));
  const auto evidence = TRY(gather_evidence(call.services, project, true));
  HardwareAdvice advice = TRY(advisor::advise(request, pools, evidence));
  advice.created_at = now();
  return advice;
}

Result<> advise(Call& call) {
  return call.reply_json(to_value(TRY(advice_for(call))));
}

Result<> export_advice(Call& call) {
  const std::string page = advisor::page_of(TRY(advice_for(call)));
  return call.reply(200, "text/html; charset=utf-8", page,
                    {{"Content-Disposition", "attachment; filename=\"advice.html\""}});
}

}  // namespace

std::vector<Route> hardware_routes() {
  using enum Permission;
  return {
      Route("GET", "/api/v1/hardware", signed_in, list_sets, "listHardware",
            "List the sets of prices, grids, benchmarks, power and maturity that advice rests on")
          .paged()
          .gives(json_of<HardwareList>),
      Route("POST", "/api/v1/hardware", administrator, import_set, "importHardware",
            "Import a CSV table, whole or not at all, in place of any set of its name")
          .takes(raw_bytes)
          .takes({{"source", "string", "Who published the figures; required"},
                  {"date", "string", "When they held: 2026-07-15, 2026-07 or 2026"},
                  {"provider", "string", "Whose they are; required for SkyPilot's format"},
                  {"currency", "string", "Of prices; by default USD"},
                  {"name", "string", "Of the set; by default from its provider and format"}})
          .gives(json_of<HardwareSetSummary>),
      Route("DELETE", "/api/v1/hardware/{name}", administrator, remove_set, "removeHardware",
            "Remove a set that was imported")
          .gives(json_of<Value>),
  };
}

std::vector<Route> advice_routes() {
  return {Route("POST", "/api/v1/advice", Permission::signed_in, advise, "advise",
                "Compare the pools and the catalogue's machines for a job; changes nothing")
              .takes(json_of<AdviceRequest>)
              .gives(json_of<HardwareAdvice>),
          Route("POST", "/api/v1/advice.html", Permission::signed_in, export_advice, "exportAdvice",
                "The same advice as one page, to print or pass on")
              .takes(json_of<AdviceRequest>)
              .gives({"text/html"})};
}

}  // namespace drover::api
