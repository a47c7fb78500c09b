// The tools that say what there is to spend, and on which hardware.

#include <algorithm>

#include "client/hardware.h"
#include "mcp/arguments.h"
#include "mcp/tool.h"
#include "mcp/views.h"

namespace drover::mcp {
namespace {

using client::Client;

struct CreditArguments : Paging {
  std::string project;
};
DROVER_RECORD(CreditArguments, (Paging), project)

Result<Value> get_credit(Client& client, const CreditArguments& given) {
  if (!given.project.empty()) {
    Value one = TRY(document_of(about("project", client.credit(given.project))));
    return page_reply(Value::map(), "projects", TRY(given.part_of({std::move(one)})), given.offset,
                      1);
  }
  const client::Page page = TRY(given.page());
  Value list = TRY(document_of(client.credits(page)));
  return page_reply(Value::map(), "projects", std::move(list.at("projects").items), given.offset,
                    total_of(list));
}

struct AdviceArguments : JobShape, Paging {
  std::optional<Objective> objective;
  std::string benchmark;
  std::string project;
  std::string queue;
  bool pools_only = false;
  std::vector<std::string> architectures;
  std::vector<std::string> providers;
  std::vector<std::string> regions;
  std::vector<Tier> tiers;
};
DROVER_RECORD(AdviceArguments, (JobShape, Paging), objective, benchmark, project, queue, pools_only,
              architectures, providers, regions, tiers)

AdviceRequest request_for(const AdviceArguments& given) {
  AdviceRequest request;
  request.job = static_cast<const JobShape&>(given);
  request.objective = given.objective;
  request.benchmark = given.benchmark;
  request.project = given.project;
  request.queue = given.queue;
  request.pools_only = given.pools_only;
  request.architectures = given.architectures;
  request.providers = given.providers;
  request.regions = given.regions;
  request.tiers = given.tiers;
  // Enough of each ranking for the page to lie within it, or else all.
  const std::int64_t end = std::int64_t{given.offset} + given.limit;
  request.limit = end <= client::largest_page ? end : 0;
  return request;
}

/// The tool has the fields of `job` as arguments of their own.
Error without_job_prefix(Error error) {
  constexpr std::string_view prefix = "job.";
  for (std::string* text : {&error.field, &error.message}) {
    if (text->starts_with(prefix)) text->erase(0, prefix.size());
  }
  if (error.field.empty() && error.code == ErrorCode::NotFound) return blamed_on("project", error);
  return error;
}

Result<Value> get_advice(Client& client, const AdviceArguments& given) {
  TRY(given.page());
  Value advice =
      TRY(document_of(client::advise(client, request_for(given)).map_error(without_job_prefix)));
  Value rankings = Value::list();
  std::vector<Value> options;
  std::int64_t total = 0;
  for (Value& ranking : advice.at("rankings").items) {
    for (Value& option : ranking.at("options").items) {
      options.push_back(
          std::move(option).add("ranking", Value::integer(std::ssize(rankings.items))));
    }
    total += total_of(ranking);
    rankings.items.push_back(only(ranking, "currency rankedBy total unranked"));
  }
  return page_reply(only(advice, "notes").add("rankings", std::move(rankings)), "options",
                    TRY(given.part_of(std::move(options))), given.offset, total);
}

}  // namespace

std::vector<Tool> cost_tools() {
  return {
      Tool("get_credit", "Get projects' credit", Effect::reads, get_credit,
           "Give each project's balance and budget, what it spends in an hour now, and until when "
           "that lasts.")
          .takes({{"project", "Only this one; by default all that the user may see"}})
          .paged(),
      Tool("get_hardware_advice", "Compare hardware for a job", Effect::reads, get_advice,
           "Rank this server's pools and the catalogue's cloud machines for a job, by speed, price "
           "and carbon, with each figure's source. Only an option with a `pool` can be submitted "
           "to. Ranks compare only within one of the `rankings`, whose index is `ranking`.")
          .takes({{"gpus", "Of each node; by default none"},
                  {"cpus", "Of each node"},
                  {"memory", "Of each node, such as 64Gi"},
                  {"gpuMemory", "That each GPU must have, such as 40Gi"},
                  {"nodes", "How many nodes a run has"},
                  {"runs", "How many runs there are"},
                  {"time", "How long one run takes, such as 2h, for totals of cost and carbon"},
                  {"timeOn", "The pool or architecture on which it takes that time"},
                  {"objective", "What to rank by; by default the mean of all scores"},
                  {"benchmark", "The benchmark by which speed is judged"},
                  {"project", "The project whose own measurements count"},
                  {"queue", "The queue whose pools and price factor count"},
                  {"poolsOnly", "Leave out the catalogue"},
                  {"architectures", "Only these, such as H100"},
                  {"providers", "Only these providers"},
                  {"regions", "Only these regions"},
                  {"tiers", "Only these kinds of price"}})
          .paged(),
  };
}

}  // namespace drover::mcp
