#include "protocol/termination_message.h"

#include <algorithm>
#include <utility>

#include "base/mapping.h"
#include "base/text.h"

namespace drover::protocol::kubernetes {
namespace {

/// The kubelet shares 12 KiB of termination messages among a pod's containers.
constexpr std::size_t longest_text = 600;

void add_warning(const std::string& warning, Exit& exit) {
  exit.warning = exit.warning.empty() ? warning : formatted("{}; {}", warning, exit.warning);
}

}  // namespace

std::string termination_message_of(Exit exit) {
  for (std::string* text : {&exit.message, &exit.fault}) {
    text->resize(std::min(text->size(), longest_text));
  }
  const RunResults results = std::exchange(exit.results, {});
  std::string message = to_json(exit);
  if (results.empty()) return message;
  message += formatted("\n{}\n", results.size());
  for (const auto& [name, value] : results) {
    const std::string line = formatted("{}\t{}\n", name, value);
    if (message.size() + line.size() > longest_termination_message) break;
    message += line;
  }
  return message;
}

std::optional<Exit> exit_in_termination_message(std::string_view message) {
  const std::vector<std::string_view> lines = split(message, '\n');
  Result<Exit> exit = from_own_json<Exit>(lines.front());
  if (!exit || exit->finished_at == TimePoint()) return std::nullopt;
  exit->results.clear();
  if (lines.size() == 1) return std::move(*exit);

  // What follows the last line end is a part of a line.
  for (std::size_t i = 2; i + 1 < lines.size(); ++i) {
    const std::size_t tab = lines[i].find('\t');
    if (tab == std::string_view::npos) continue;
    exit->results.push_back(
        {std::string(lines[i].substr(0, tab)), std::string(lines[i].substr(tab + 1))});
  }
  const std::int64_t count = lines.size() > 2 ? parse_integer(lines[1]).value_or(0) : 0;
  if (count > 0 && count <= std::ssize(exit->results)) return std::move(*exit);
  const std::string lost =
      exit->results.empty() ? "all its results"
                            : formatted("its results after {}", quote(exit->results.back().name));
  add_warning(formatted("{} were left out, since Kubernetes passed on only {} bytes of its "
                        "termination message; its log has them all",
                        lost, message.size()),
              *exit);
  return std::move(*exit);
}

}  // namespace drover::protocol::kubernetes
