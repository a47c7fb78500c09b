// The tools that give what may be megabytes of text, a piece at a time.

#include <set>

#include "base/text.h"
#include "base/yaml.h"
#include "client/logs.h"
#include "mcp/arguments.h"
#include "mcp/tool.h"
#include "mcp/views.h"

namespace drover::mcp {
namespace {

using client::Client;

constexpr std::int64_t usual_tail = 100;
constexpr std::int64_t most_matches = 50;

/// A few bytes more than a piece, which show where its first or last character ends.
constexpr std::int64_t bytes_to_read = largest_piece + 4;

Value text_reply(Value heading, std::string_view text, std::int64_t offset, std::int64_t size) {
  return std::move(heading)
      .add("text", Value::of(text))
      .add("offset", Value::integer(offset))
      .add("size", Value::integer(size))
      .add("nextOffset", next_offset(offset + std::ssize(text), size));
}

struct SpecArguments : OfWorkload {
  std::string field;
  std::optional<std::int64_t> offset;
};
DROVER_RECORD(SpecArguments, (OfWorkload), field, offset)

Result<Value> spec_field(const Value& report, const std::string& name, std::int64_t offset) {
  const Value& spec = value_at(report, "spec");
  const Value* field = spec.find(name);
  if (field == nullptr) {
    std::vector<std::string> names;
    names.reserve(spec.items.size());
    for (const Value& item : spec.items) names.push_back(item.key);
    return fail_field("field", "the spec has no " + quote(name), suggest(name, names));
  }
  const std::string text = field->is_scalar() ? field->text : write_yaml(*field);
  TRY(check_range("offset", offset, 0, std::ssize(text)));
  const std::string_view rest = std::string_view(text).substr(static_cast<std::size_t>(offset));
  return text_reply(only(report, "id revision").add("field", Value::of(name)),
                    head_of(rest, largest_piece), offset, std::ssize(text));
}

/// Takes out the largest fields until the rest fits, and gives their names.
Value take_out_bulk(Value& spec) {
  std::set<std::pair<std::size_t, std::string>, std::greater<>> by_size;
  for (const Value& field : spec.items) by_size.emplace(write_json(field).size(), field.key);
  Value names = Value::list();
  for (const auto& [size, name] : by_size) {
    if (size <= largest_piece && write_json(spec).size() <= largest_piece) break;
    spec.erase(name);
    names.items.push_back(Value::of(name));
  }
  return names;
}

Result<Value> get_spec(Client& client, const SpecArguments& given) {
  if (given.offset && given.field.empty()) {
    return fail_field("offset", "it is a position in one field", "give `field` too");
  }
  Value report = TRY(document_of(given.look_up(client)));
  if (!given.field.empty()) return spec_field(report, given.field, given.offset.value_or(0));
  std::set<std::string> nodes;
  for (const Value& pod : value_at(report, "pods").items) nodes.insert(value_at(pod, "node").text);
  nodes.erase("");
  Value spec = std::move(report.at("spec"));
  Value omitted = take_out_bulk(spec);
  return only(report, "id name revision project queue engine pool namespace resources workDir")
      .add("nodes", to_value(std::vector<std::string>(nodes.begin(), nodes.end())))
      .add("spec", std::move(spec))
      .add("omittedFields", std::move(omitted));
}

struct LogArguments : OfWorkload {
  std::string pod;
  std::string container;
  std::optional<std::int64_t> attempt;
  bool previous = false;
  std::optional<std::int64_t> tail;
  std::optional<std::int64_t> offset;
  std::string search;
};
DROVER_RECORD(LogArguments, (OfWorkload), pod, container, attempt, previous, tail, offset, search)

std::string_view last_lines_of(std::string_view text, std::int64_t count) {
  for (std::size_t start = text.size(); start > 1; --start) {
    if (text[start - 2] == '\n' && --count == 0) return text.substr(start - 1);
  }
  return text;
}

Result<Value> matching_lines(Client& client, const std::string& workload,
                             const client::LogQuery& log, const LogArguments& given) {
  Value found = TRY(document_of(client::search_log(client, workload, log, given.search,
                                                   {most_matches, given.offset.value_or(0)})));
  std::vector<Value>& matches = found.at("matches").items;
  const std::size_t count = fit_records(matches, largest_piece);
  Value next =
      count < matches.size() ? value_at(matches[count], "offset") : value_at(found, "next");
  matches.resize(count);
  return only(found, "matches size").add("nextOffset", std::move(next));
}

Result<Value> read_lines(Client& client, const std::string& workload, const client::LogQuery& log,
                         const LogArguments& given) {
  const client::LogPiece piece =
      TRY(client::read_log_piece(client, workload, log, given.offset, bytes_to_read));
  Value heading = Value::map().add("attempt", Value::integer(piece.attempt));
  if (given.offset) {
    return text_reply(std::move(heading), head_of(piece.bytes, largest_piece), piece.offset,
                      piece.size);
  }
  const std::string_view text =
      tail_of(last_lines_of(piece.bytes, given.tail.value_or(usual_tail)), largest_piece);
  return text_reply(std::move(heading), text,
                    piece.offset + std::ssize(piece.bytes) - std::ssize(text), piece.size);
}

/// The API says that a log is not there without naming a parameter.
std::string_view argument_at_fault(const LogArguments& given, const Error& error) {
  const auto mentions = [&](std::string_view word) {
    return error.message.find(word) != std::string::npos;
  };
  if (!given.container.empty() && mentions("container")) return "container";
  if (given.previous && mentions("previous")) return "previous";
  if (given.attempt && mentions("attempt")) return "attempt";
  return given.pod.empty() ? "workload" : "pod";
}

Result<Value> get_logs(Client& client, const LogArguments& given) {
  TRY(check_range("attempt", given.attempt.value_or(1), 1));
  TRY(check_range("tail", given.tail.value_or(usual_tail), 1));
  TRY(check_range("offset", given.offset.value_or(0), 0));
  if (given.tail && (given.offset || !given.search.empty())) {
    return fail_field("tail", "it cannot go with offset or search", "leave it out");
  }
  const std::string workload = TRY(given.reference(client));
  const client::LogQuery log{.attempt = given.attempt,
                             .previous = given.previous,
                             .pod = given.pod,
                             .container = given.container};
  Result<Value> reply =
      (given.search.empty() ? read_lines : matching_lines)(client, workload, log, given);
  if (reply || !reply.error().field.empty()) return reply;
  return fail(blamed_on(argument_at_fault(given, reply.error()), reply.error()));
}

}  // namespace

std::vector<Tool> text_tools() {
  return {
      Tool("get_workload_spec", "Get a workload's spec", Effect::reads, get_spec,
           "Give what a workload asked for, and its engine, pool and nodes. Fields that are too "
           "large are named in `omittedFields`: read each with `field`.")
          .of_workload()
          .takes(
              {{"field", "Give only this field of the spec, such as script, as text or YAML"},
               {"offset", "The byte of that text to begin at: the nextOffset of the last reply"}}),
      Tool("get_workload_logs", "Read a workload's log", Effect::reads, get_logs,
           "Read the output and errors of one pod: its last lines, up to 24 KiB from an offset, or "
           "the lines that have some text. For what is written later, give a reply's `size` as "
           "offset. Of an array or sweep, ask for one run.")
          .of_workload()
          .takes({{"pod", "A pod's name or rank, from get_workload_pods; by default the first"},
                  {"container", "One of the pod's containers; by default the main one"},
                  {"attempt", "Which attempt, from 1; by default the latest"},
                  {"previous", "The attempt before that"},
                  {"tail", "How many of the last lines to give; by default 100"},
                  {"offset", "The byte to read or search from: 0, or the last reply's nextOffset"},
                  {"search", "Give the lines that have this text, each with its offset"}}),
  };
}

}  // namespace drover::mcp
