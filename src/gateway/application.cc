#include "gateway/application.h"

#include <algorithm>

#include "model/connections.h"
#include "model/pod_features.h"
#include "store/queries.h"

namespace drover::gateway {
namespace {

Result<std::optional<ConnectionSpec>> find_connection(store::Database& database,
                                                      const ApplicationId& id, int revision) {
  auto connections = connections_of(TRY(store::load_spec(database, id.workload, revision)));
  const auto found = std::ranges::find(connections, id.connection, &ConnectionSpec::name);
  if (found == connections.end()) return std::nullopt;
  return std::move(*found);
}

}  // namespace

Refusal Application::absence(bool in_detail) const {
  const std::int64_t id = workload.id;
  if (!is_service() && (workload.phase == Phase::Running || workload.phase == Phase::Debugging)) {
    return {
        {ErrorCode::Unavailable,
         formatted("workload {} was started before it had the connection {}", id, connection.name),
         formatted("`drover restart {}` starts it with that", id)}};
  }
  std::string message = formatted("workload {} is {}", id, name_of(workload.phase));
  if (in_detail && !workload.message.empty()) message += ": " + workload.message;
  std::string hint = formatted("`drover get {}` shows its owner how far it is", id);
  if (workload.phase == Phase::Pending) hint = formatted("`drover why {}` tells its owner why", id);
  if (has_ended(workload.phase)) {
    hint = formatted("its owner can start it again with `drover {} {}`",
                     workload.phase == Phase::Completed ? "restart" : "resume", id);
  }
  if (workload.phase == Phase::Failed) {
    hint = formatted("`drover logs {}` may say why; {}", id, hint);
  }
  return {{ErrorCode::Unavailable, std::move(message), std::move(hint)},
          !has_ended(workload.phase)};
}

Refusal Application::silence(const Error& cause, bool in_detail) const {
  std::string message =
      formatted("the application {} of workload {} does not answer", connection.name, workload.id);
  if (in_detail) message += ": " + cause.message;
  const bool has_failed = workload.phase == Phase::Debugging;
  return {
      {ErrorCode::Unavailable, std::move(message),
       formatted("{}; `drover logs {}` shows its owner what it says",
                 has_failed ? "its workload has failed" : "it may still be starting", workload.id)},
      !has_failed,
      true};
}

Failure no_such_application() {
  return fail(ErrorCode::NotFound, "there is no application at this address",
              "`drover connect` lists those that you may open");
}

Result<Application> load_application(store::Database& database, const ApplicationId& id) {
  std::optional<Workload> workload = TRY(store::find_workload(database, id.workload));
  if (!workload || workload->deleted_at) return no_such_application();
  auto latest = TRY(find_connection(database, id, workload->revision));
  if (!latest) return no_such_application();
  Application application{*workload, std::move(*latest), label_of(*workload, id.connection)};
  if (application.is_service()) return application;

  const Run run = TRY(store::current_run(database, *workload, 0));
  if (!run.can_be_entered()) return application;
  if (application.connection.port) {
    application.address = {.key = pod_key(*workload, run), .port = *application.connection.port};
    return application;
  }
  const auto running = run.revision == workload->revision
                           ? std::optional(application.connection)
                           : TRY(find_connection(database, id, run.revision));
  if (running) {
    application.address = {.key = pod_key(*workload, run), .variable = variable_of(*running)};
  }
  return application;
}

}  // namespace drover::gateway
