#pragma once

#include <string_view>
#include <vector>

#include "api/call.h"

namespace drover::api {

// Who may use a route. Each admits administrators; api/access.cc has the rules and their words. A
// workload or project in the path that the caller may not know of is answered as if there were
// none.
//
//   signed_in          any user. A list gives only what they may see
//   newcomer           the same, even if their session must first enrol in TOTP
//   member             any user who is more than a viewer
//   workload_viewer    the owner of the path's workload, or one with a role in its project
//   workload_steward   its owner, or an administrator of its project
//   department_steward an administrator of the path's department
BOOST_DEFINE_ENUM_CLASS(Permission, anyone, newcomer, signed_in, member, workload_viewer,
                        workload_steward, owner, project_viewer, project_administrator,
                        department_viewer, department_administrator, department_steward,
                        administrator)

/// What a request or a reply carries.
struct Content {
  std::string_view type;  ///< Empty for nothing.
  Value (*schema)(Value& definitions) = nullptr;
};

template <class T>
inline constexpr Content json_of{"application/json", &Codec<T>::schema};
inline constexpr Content raw_bytes{"application/octet-stream"};

struct Parameter {
  std::string_view name;
  std::string_view type;  ///< As JSON Schema names it.
  std::string_view description;
};

/// One route, declared once: the dispatcher and the OpenAPI document both read it.
struct Route {
  using Handler = Result<> (*)(Call&);
  using Replay = Result<> (*)(Call&, std::int64_t id);

  /// A route cannot be made without its permission.
  Route(std::string_view its_method, std::string_view its_path, Permission who, Handler its_handler,
        std::string_view its_name, std::string_view its_summary)
      : method(its_method),
        path(its_path),
        permission(who),
        handler(its_handler),
        name(its_name),
        summary(its_summary) {}

  Route& takes(Content content);
  Route& takes(const std::vector<Parameter>& more);

  /// `limit` and `offset`.
  Route& paged();

  /// For a route to which another system adds parameters of its own.
  Route& with_open_query();
  Route& gives(Content content, int its_status = 200);

  /// For a route whose receipts hold the id of something other than a workload.
  Route& replayed_by(Replay its_replay);

  /// Whether a repeat with the same Idempotency-Key is answered with what the first one made.
  [[nodiscard]] bool is_replayable() const;
  [[nodiscard]] bool names_workload() const;

  /// Whether it changes nothing and runs nothing, so that a read-only token may use it.
  [[nodiscard]] bool only_reads() const;

  /// The names of the parts of its path that are in braces; at most two.
  [[nodiscard]] std::vector<std::string_view> placeholders() const;

  std::string_view method;
  std::string_view path;
  Permission permission;
  Handler handler;
  std::string_view name;
  std::string_view summary;
  std::vector<Parameter> parameters;
  Content request;
  Content response;
  int status = 200;
  bool has_open_query = false;
  Replay replay = nullptr;
};

std::vector<Route> change_routes();
std::vector<Route> view_routes();
std::vector<Route> structure_routes();
std::vector<Route> metric_routes();
std::vector<Route> efficiency_routes();
std::vector<Route> exposition_routes();
std::vector<Route> result_routes();
std::vector<Route> hardware_routes();
std::vector<Route> advice_routes();
std::vector<Route> profile_routes();
std::vector<Route> attempt_routes();
std::vector<Route> file_routes();
std::vector<Route> server_routes();
std::vector<Route> project_routes();
std::vector<Route> department_routes();
std::vector<Route> type_routes();
std::vector<Route> node_routes();
std::vector<Route> wait_routes();
std::vector<Route> user_routes();
std::vector<Route> sign_in_routes();
std::vector<Route> oidc_routes();
std::vector<Route> credit_routes();
std::vector<Route> statement_routes();
std::vector<Route> secret_routes();
std::vector<Route> step_routes();
std::vector<Route> audit_routes();
std::vector<Route> exec_routes();
std::vector<Route> port_routes();
std::vector<Route> connection_routes();
std::vector<Route> software_routes();
std::vector<Route> template_routes();
std::vector<Route> data_source_routes();
std::vector<Route> pass_routes();
std::vector<Route> summary_routes();
std::vector<Route> log_routes();
std::vector<Route> reading_routes();

const std::vector<Route>& all_routes();

Value openapi_document(const std::vector<Route>& routes);

}  // namespace drover::api
