// The tools that submit and change workloads. A spec goes to the server as it was given: nothing
// here opens a file or reads the environment, which under /mcp would be the server's own.

#include <algorithm>

#include "base/text.h"
#include "client/documents.h"
#include "mcp/arguments.h"
#include "mcp/tool.h"
#include "mcp/views.h"

namespace drover::mcp {
namespace {

using client::Client;

struct DraftArguments {
  Fragment spec;
  std::string file_content;
  std::string file_name;
};
DROVER_RECORD(DraftArguments, (), spec, file_content, file_name)

using Send = std::function<Result<client::Reply<Value>>(const Value& spec)>;

/// The API's dry run takes paths, since the command line uploads them only to submit. No tool does.
Result<> check_inputs(const Value& spec) {
  const std::vector<Value>& inputs = value_at(spec, "inputs").items;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].text.starts_with("upload:")) continue;
    return fail_field(formatted("inputs[{}]", i),
                      quote(inputs[i].text) + " is a path, and no tool reads a file",
                      "give an absolute workDir or dataSources instead, or use `drover submit`");
  }
  return {};
}

/// An error in a file is the whole argument's, and has its line where that is known.
Failure fault_in_file(Error error, const Value& lines = {}) {
  if (const Value* line = lines.find(error.field); line != nullptr && error.line == 0) {
    error.line = static_cast<int>(parse_integer(line->text).value_or(0));
  }
  error.message = describe({.message = error.message, .line = std::exchange(error.line, 0)});
  error.field.clear();
  return fail(blamed_on("fileContent", std::move(error)));
}

Result<Value> send_file(Client& client, const DraftArguments& given, const Send& send) {
  const auto read = client::read_specs(client, given.file_name, given.file_content);
  if (!read) return fault_in_file(read.error());
  const std::vector<Value>& readings = value_at(read->value, "specs").items;
  if (readings.size() != 1) {
    return fail_field("fileContent",
                      formatted("it has {} workloads, and a call takes one", readings.size()),
                      "send each with the objects that it uses");
  }
  auto reply = send(value_at(readings[0], "spec"));
  if (!reply) return fault_in_file(reply.error(), value_at(readings[0], "lines"));
  const std::vector<Value>& of_file = value_at(readings[0], "warnings").items;
  std::vector<Value>& warnings = reply->value.at("warnings").items;
  warnings.insert(warnings.begin(), of_file.begin(), of_file.end());
  return std::move(reply->value);
}

Result<Value> send_draft(Client& client, const DraftArguments& given, const Send& send) {
  if (given.spec.empty() == given.file_content.empty()) {
    return fail_field("spec", "give either spec or fileContent",
                      R"(such as {"spec": {"command": "python train.py"}})");
  }
  const Send checked = [&](const Value& spec) {
    return check_inputs(spec).and_then([&] { return send(spec); });
  };
  if (given.spec.empty()) return send_file(client, given, checked);
  if (!given.file_name.empty()) {
    return fail_field("fileName", "it only names fileContent; no file is read", "leave it out");
  }
  return TRY(about("spec", checked(given.spec.value))).value;
}

Result<Value> dry_run(Client& client, const DraftArguments& given) {
  return send_draft(client, given,
                    [&](const Value& spec) { return client::dry_run_document(client, spec); });
}

struct SubmitArguments : DraftArguments {
  std::string idempotency_key;
};
DROVER_RECORD(SubmitArguments, (DraftArguments), idempotency_key)

Result<Value> submit(Client& client, const SubmitArguments& given) {
  const std::string& key = given.idempotency_key;
  // It becomes a header.
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (key.size() > 255 || !std::ranges::all_of(key, is_visible)) {
    return fail_field("idempotencyKey", "it must be up to 255 ASCII characters with no spaces",
                      "use a UUID");
  }
  bool was_key_used = false;
  Result<Value> report = send_draft(client, given, [&](const Value& spec) {
    auto reply = client::submit_document(client, spec, key);
    was_key_used = !reply && reply.error().field == "Idempotency-Key";
    return reply;
  });
  if (was_key_used) {
    return fail_field("idempotencyKey", "it was used for another request",
                      "use a new key for each workload", ErrorCode::Conflict);
  }
  return status_view(TRY(std::move(report)));
}

struct Operation {
  std::string_view name;
  Result<client::WorkloadReply> (*apply)(Client&, const std::string& workload, const Value& patch);
};

constexpr Operation operations[] = {
    {"stop", [](Client& api, const std::string& id, const Value&) { return api.stop(id); }},
    {"resume", [](Client& api, const std::string& id, const Value&) { return api.resume(id, ""); }},
    {"restart",
     [](Client& api, const std::string& id, const Value&) { return api.restart(id, ""); }},
    {"update",
     [](Client& api, const std::string& id, const Value& patch) { return api.update(id, patch); }},
    {"delete", [](Client& api, const std::string& id, const Value&) { return api.remove(id); }},
    {"hold", [](Client& api, const std::string& id, const Value&) { return api.hold(id); }},
    {"release", [](Client& api, const std::string& id, const Value&) { return api.release(id); }},
};

std::vector<std::string> operation_names() {
  std::vector<std::string> names;
  names.reserve(std::size(operations));
  for (const Operation& operation : operations) names.emplace_back(operation.name);
  return names;
}

}  // namespace
}  // namespace drover::mcp

/// By name. It is no enum, since `delete` is a word of C++.
template <>
struct drover::Codec<drover::mcp::Operation> {
  static Value write(const mcp::Operation& source) { return Value::of(source.name); }
  static Result<> read(const Value& value, mcp::Operation& target, const Place& place) {
    target = mcp::operations[TRY(detail::read_choice(value, place, mcp::operation_names()))];
    return {};
  }
  static Value schema(Value& /*definitions*/) {
    return detail::choice_schema(mcp::operation_names());
  }
};

namespace drover::mcp {
namespace {

struct ManageArguments : OfWorkload {
  Operation operation{};
  Fragment patch;
};
DROVER_RECORD(ManageArguments, (OfWorkload), operation, patch)

Result<Value> manage(Client& client, const ManageArguments& given) {
  const bool updates = given.operation.name == "update";
  if (updates && given.patch.empty()) {
    return fail_field("patch", "update needs one", R"(such as {"timeLimit": "4h"})");
  }
  if (!updates && !given.patch.empty()) {
    return fail_field("patch", "only update takes one", "leave it out, or update first");
  }
  const std::string workload = TRY(given.reference(client));
  return status_view(
      TRY(document_of(about(updates ? "patch" : "operation",
                            given.operation.apply(client, workload, given.patch.value)))));
}

}  // namespace

std::vector<Tool> change_tools() {
  const std::vector<Argument> draft{
      {"spec",
       "The workload. One of command (text for the shell, or a list of arguments), image and "
       "software is enough. Also: name, type (batch, training, workspace or inference), project, "
       "queue, pools [], labels {}, env {}, secrets {VARIABLE: name}, resources {gpus, cpus, "
       "memory: \"16Gi\"} for each pod, timeLimit (\"2h\"), priority, preemptible, retries, "
       "distributed {framework, nodes}, array (\"1-100%10\"), dependsOn [{workload, outcome}], "
       "dataSources [], workDir (an absolute path; by default a new, empty directory). An unknown "
       "field is refused, with the nearest known name"},
      {"fileContent",
       "In place of spec, the text of a Slurm job script, a Kubernetes manifest or Drover YAML"},
      {"fileName", "That file's name, after which a job script is called. No file is read"}};
  return {
      Tool("dry_run_workload", "Try a workload without submitting it", Effect::reads, dry_run,
           "Check a workload and say whether it would start now, or when, what it could cost, "
           "what it would preempt, and which changes would start it sooner. Changes nothing.")
          .takes(draft),
      Tool("submit_workload", "Submit a workload", Effect::runs, submit,
           "Queue a workload, and answer at once with its id and status. It runs its command with "
           "the user's rights, spends their project's credit and may preempt other work. It gets "
           "none of the caller's files or environment variables.")
          .takes(draft)
          .takes(
              {{"idempotencyKey", "For a day, a repeat with the same key submits nothing more"}}),
      Tool("manage_workload_operations", "Stop, restart, update or delete a workload",
           Effect::destroys, manage,
           "Change one workload, and answer with its status; a stop may still be under way. stop "
           "ends its pods. resume queues a stopped or failed one again, and restart does both. "
           "update revises its spec from the next attempt on. delete also removes its logs and its "
           "own directory, for good. hold keeps pending runs from starting, until release.")
          .of_workload()
          .takes({{"operation", "stop, resume, restart, update, delete, hold or release", true},
                  {"patch", "For update, a JSON merge patch of the spec; null removes a field"}}),
  };
}

}  // namespace drover::mcp
