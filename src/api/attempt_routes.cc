// The routes about attempts: listing those of many workloads, and signalling those that run.

#include "api/attempts.h"
#include "api/reports.h"
#include "api/route.h"
#include "model/signal_names.h"
#include "model/signal_request.h"

namespace drover::api {
namespace {

Result<> attempts(Call& call) {
  AttemptQuery query{.live = TRY(call.flag("live")),
                     .since = TRY(call.parameter<TimePoint>("since")),
                     .earlier = TRY(call.flag("earlier")),
                     .steps = TRY(call.flag("steps")),
                     .after = call.text("after")};
  for (const auto& [name, value] : call.query) {
    if (name == "workload") query.workloads.push_back(value);
    if (name == "filterBy") query.filters.push_back(value);
  }
  const AttemptList list = TRY(list_attempts(call, query));
  return call.reply(200, "application/json", to_json(list) + "\n");
}

const char* words_for(SignalTarget recipients) {
  if (recipients == SignalTarget::all) return "all its processes";
  return recipients == SignalTarget::steps ? "its steps" : "its command";
}

Result<> signal(Call& call) {
  const auto request = TRY(from_value<SignalRequest>(*TRY(call.document())));
  const Result<int> number = parse_signal(request.signal);
  if (!number) return fail_field("signal", number.error().message, number.error().hint);
  const Target target = call.subject.target();
  const std::string message =
      formatted("{} sent {} to {}", call.caller.name, signal_name(*number), words_for(request.to));
  std::vector<std::string> keys;
  const auto apply = [&](control::State& state) -> Result<control::Accepted> {
    keys = TRY(state.note_signal(target, message));
    return control::Accepted{target};
  };
  control::Accepted accepted = TRY(call.commit({{}, apply, call.receipt}));
  for (const std::string& key : keys) call.services.engine.signal(key, *number, request.to);
  return reply_with_workload(call, std::move(accepted));
}

}  // namespace

std::vector<Route> attempt_routes() {
  using enum Permission;
  return {
      Route("GET", "/api/v1/attempts", signed_in, attempts, "listAttempts",
            "List the attempts of many workloads, and those workloads")
          .takes({{"workload", "string", "Only this id or ID_INDEX; may be repeated"},
                  {"filterBy", "string", "Else, the workloads that match; may be repeated"},
                  {"live", "boolean", "Leave out what has ended, unless it is held"},
                  {"since", "string", "Leave out only what ended before this time"},
                  {"earlier", "boolean", "With the attempts that later ones have followed"},
                  {"steps", "boolean", "With the steps that srun started"},
                  {"after", "string", "The `next` of the page before"}})
          .gives(json_of<AttemptList>),
      Route("POST", "/api/v1/workloads/{id}/signal", owner, signal, "signalWorkload",
            "Send a signal to each run that is running")
          .takes(json_of<SignalRequest>)
          .gives(json_of<WorkloadReport>),
  };
}

}  // namespace drover::api
