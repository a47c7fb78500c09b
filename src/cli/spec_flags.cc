#include "cli/spec_flags.h"

#include "base/text.h"
#include "cli/spec_flag_table.h"

namespace drover::cli {
namespace {

/// One way to ask for a part of a card replaces the other, which a file or a stored spec may have.
void remove_other_gpu_parts(Value& patch) {
  const Value* given = patch.find("resources");
  if (given == nullptr) return;
  const Value* gpus = given->find("gpus");
  const bool is_under_one = gpus != nullptr && gpus->text.starts_with('0');
  if (!is_under_one && given->find("gpuFraction") == nullptr &&
      given->find("gpuMemory") == nullptr) {
    return;
  }
  for (const char* key : {"gpuFraction", "gpuMemory"}) patch.at("resources").at(key);
}

}  // namespace

std::vector<Flag> spec_flags() {
  std::vector<Flag> flags;
  for (const SpecFlag& each : spec_flag_table()) flags.push_back(each.flag);
  return flags;
}

Result<Value> patch_from_flags(Invocation& invocation, TimePoint now) {
  TRY(invocation.not_both("--replicas", "--min-replicas"));
  TRY(invocation.not_both("--replicas", "--max-replicas"));
  if (invocation.has("--command") && !invocation.argument_vector.empty()) {
    return invocation.misuse("there is a command both in --command and after --",
                             "give one of them");
  }
  Value patch = Value::map();
  for (const auto& [flag, path, fill] : spec_flag_table()) {
    if (!invocation.has(flag.name)) continue;
    Value* field = &patch;
    for (const std::string_view key : split(path, '.')) field = &field->at(key);
    for (const std::string& text : invocation.values(flag.name)) {
      Result<> filled = fill(text, *field, now);
      if (filled) continue;
      filled.error().field = path;
      return invocation.misuse_of(flag.name, filled.error());
    }
  }
  remove_other_gpu_parts(patch);
  if (!invocation.has("--replicas")) return patch;
  if (parse_integer(invocation.values("--replicas").back()) == 0) {
    return invocation.misuse_of(
        "--replicas", {ErrorCode::Invalid, "it must be at least 1",
                       "with --min-replicas 0 it scales to zero; `drover stop` stops all"});
  }
  // One number replaces the others, which a file or a stored spec may have.
  for (const char* key : {"maxReplicas", "initialReplicas", "activationReplicas"}) {
    patch.at("serving").at(key);
  }
  return patch;
}

std::optional<std::string_view> flag_that_gave(std::string_view field,
                                               const Invocation& invocation) {
  for (const SpecFlag& each : spec_flag_table()) {
    if (!invocation.has(each.flag.name) || !field.starts_with(each.field)) continue;
    const std::string_view rest = field.substr(each.field.size());
    if (rest.empty() || rest.starts_with('[')) return each.flag.name;
    if (!rest.starts_with('.')) continue;
    // A map takes keys from the file too.
    for (const std::string& pair : invocation.values(each.flag.name)) {
      if (pair.substr(0, pair.find('=')) == rest.substr(1)) return each.flag.name;
    }
  }
  return std::nullopt;
}

}  // namespace drover::cli
