// The routes of passes, by which a browser downloads a file or opens a WebSocket.

#include "api/passes.h"
#include "api/route.h"
#include "base/text.h"

namespace drover::api {
namespace {

constexpr Duration pass_life = 30s;
constexpr std::size_t longest_target = 8192;
constexpr std::size_t longest_file_name = 255;

Result<> create_pass(Call& call) {
  auto request = TRY(from_value<PassRequest>(*TRY(call.document())));
  const std::string& target = request.target;
  if (!target.starts_with("/api/v1/") || target.starts_with(pass_prefix) ||
      target.size() > longest_target || printable(target) != target || !net::parse_target(target)) {
    return fail_field("target", "it is not a path of the API",
                      "give the likes of /api/v1/workloads.csv?search=train, encoded as in a URL");
  }
  if (request.file_name.size() > longest_file_name) {
    return fail_field("fileName", formatted("it has over {} bytes", longest_file_name),
                      "give a shorter name");
  }
  const net::Request& sent = call.exchange.request();
  const TimePoint moment = now();
  const std::string secret = call.services.passes.issue(
      {.user = call.caller.name,
       .credentials = {net::find_header(sent.headers, "Authorization"), sent.peer_uid},
       .target = std::move(request.target),
       .file_name = std::move(request.file_name),
       .expires_at = moment + pass_life},
      moment);
  return call.reply_json(
      to_value(PassReport{std::string(pass_prefix) + secret, moment + pass_life}), 201);
}

/// The dispatcher puts a live pass's target in the place of this route.
Result<> refuse_pass(Call& /*call*/) {
  return fail(ErrorCode::NotFound, "the pass is not valid, has expired or was used",
              "make another, and GET it within 30 seconds");
}

}  // namespace

std::vector<Route> pass_routes() {
  using enum Permission;
  return {
      Route("POST", "/api/v1/me/passes", signed_in, create_pass, "createPass",
            "Make a URL that stands for one GET by the caller, and needs no header")
          .takes(json_of<PassRequest>)
          .gives(json_of<PassReport>, 201),
      Route("GET", "/api/v1/passes/{secret}", anyone, refuse_pass, "usePass",
            "Answer as the pass's target would answer its maker")
          .gives({"*/*"}),
  };
}

}  // namespace drover::api
