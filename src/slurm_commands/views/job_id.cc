#include "slurm_commands/views/job_id.h"

#include "base/text.h"

namespace drover::slurm_commands {
namespace {

std::optional<JobId> parse_one(std::string_view text) {
  JobId id{.text = std::string(text)};
  if (const auto dot = text.find('.'); dot != std::string_view::npos) {
    id.step = text.substr(dot + 1);
    text = text.substr(0, dot);
    const bool is_named = id.step == "batch" || id.step == "extern" || id.step == "interactive";
    if (!is_named && !(parse_integer(id.step) >= 0)) return std::nullopt;
  }
  const auto parts = split(text, '_');
  id.number = parse_integer(parts[0]).value_or(0);
  if (id.number <= 0 || parts.size() > 2) return std::nullopt;
  if (parts.size() == 1 || parts[1] == "*") return id;
  Result<Array> indexes = Array::parse(parts[1]);
  if (!indexes) return std::nullopt;
  id.indexes = std::move(*indexes);
  return id;
}

}  // namespace

std::string JobId::reference() const {
  if (indexes && indexes->size() == 1) return formatted("{}_{}", number, indexes->index_at(0));
  return std::to_string(number);
}

Result<std::vector<JobId>> parse_job_ids(std::string_view list) {
  std::vector<JobId> ids;
  std::size_t start = 0;
  bool is_in_brackets = false;
  for (std::size_t at = 0; at <= list.size(); ++at) {
    if (at < list.size()) {
      if (list[at] == '[' || list[at] == ']') is_in_brackets = list[at] == '[';
      if (is_in_brackets || (list[at] != ',' && list[at] != ' ')) continue;
    }
    const std::string_view piece = trim(list.substr(start, at - start));
    start = at + 1;
    if (piece.empty()) continue;
    std::optional<JobId> id = parse_one(piece);
    if (!id) return fail(ErrorCode::Invalid, std::string(piece));
    ids.push_back(std::move(*id));
  }
  return ids;
}

}  // namespace drover::slurm_commands
