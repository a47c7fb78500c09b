#include "cli/completion/values.h"

#include <algorithm>
#include <csignal>

#include "base/text.h"
#include "cli/completion/live_names.h"
#include "model/signal_names.h"
#include "os/file.h"

namespace drover::cli::completion {
namespace {

template <class Words>
Offer plain_words(const Words& words) {
  Offer offer;
  for (const auto& word : words) offer.candidates.push_back({std::string(word)});
  return offer;
}

/// The workloads that a command can do something with.
PhaseTest phases_for(std::string_view command) {
  if (is_among(command, "stop suspend hold signal exec shell ssh connect port-forward")) {
    return [](Phase phase) { return !has_ended(phase); };
  }
  if (is_among(command, "resume release")) {
    return [](Phase phase) {
      return phase == Phase::Stopped || phase == Phase::Failed || phase == Phase::Debugging;
    };
  }
  return [](Phase /*phase*/) { return true; };
}

Offer signal_words() {
  Offer offer;
  for (int number = 1; number < SIGSYS; ++number) offer.candidates.push_back({signal_name(number)});
  return offer;
}

/// By a placeholder that says what it is, wherever it stands.
Offer values_of(std::string_view name, std::string_view command, std::string_view typed) {
  if (is_among(name, "W WORKLOAD W[:OUTCOME]")) {
    return {.candidates = live_workloads(typed, phases_for(command))};
  }
  if (is_among(name, "FILE DIR PATH TRACE [NAME=]PATH")) return {Offer::Kind::files};
  if (name == "SIGNAL") return signal_words();
  if (name == "TYPE") return plain_words(names_of<WorkloadType>());
  if (name.find('|') != std::string_view::npos) return plain_words(split(name, '|'));
  return {.candidates = live_names(to_lower(name))};
}

}  // namespace

Offer values_of_operand(const Command& command, std::string_view name, std::string_view typed) {
  if (name == "PATH") return {};  // It is in a workload's directory.
  const auto parts = split(command.name, ' ');
  if (parts.size() == 2 && is_among(name, "NAME ID")) {
    if (is_among(parts[1], "create invite")) return {};
    return {.candidates = live_names(parts[0])};
  }
  return values_of(name, command.name, typed);
}

Offer values_of_flag(const Command& command, const Flag& flag, std::string_view typed) {
  if (flag.value.empty()) return plain_words(split("true false", ' '));
  if (flag.choices != nullptr) return plain_words(flag.choices());
  if (is_among(flag.name, "--pools --policy-pools --node-pools")) {
    return {.candidates = live_names("pool")};
  }
  const std::string_view noun = flag.name.substr(2);
  // Whoever signs in is not known to the server that a look-up would go to.
  if (is_listed(noun) && !is_among(command.name, "login signup")) {
    return {.candidates = live_names(noun)};
  }
  return values_of(flag.value, "", typed);
}

Offer copy_ends(std::string_view typed) {
  const auto is_begun = [&](const std::string& name) { return name.starts_with(typed); };
  if (typed.find(':') != std::string_view::npos) return {};
  if (typed.empty() || typed.find_first_of("/~") != std::string_view::npos ||
      std::ranges::any_of(os::list_directory(".").value_or(std::vector<std::string>()), is_begun)) {
    return {Offer::Kind::files};
  }
  Offer offer{Offer::Kind::stems, live_workloads(typed, phases_for("cp"))};
  for (Candidate& candidate : offer.candidates) candidate.word += ':';
  return offer;
}

}  // namespace drover::cli::completion
