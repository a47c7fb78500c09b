#include "cli/runai/flags.h"

#include <algorithm>

#include "base/text.h"
#include "cli/console.h"
#include "cli/runai/translations.h"

namespace drover::cli::runai {
namespace {

/// A switch that is =false counts as not given.
bool is_given(const Invocation& invocation, const Flag& flag) {
  return flag.value.empty() ? invocation.is_on(flag.name) : invocation.has(flag.name);
}

Result<> refuse_the_missing(Invocation& invocation) {
  for (const Refusal& refusal : refusals()) {
    for (const Flag& flag : refusal.flags()) {
      if (!is_given(invocation, flag)) continue;
      return invocation.misuse(formatted("Drover does not have Run:ai's {}", flag.name),
                               std::string(refusal.instead));
    }
  }
  return {};
}

Result<> apply_alias(const Alias& alias, Invocation& invocation) {
  const std::string_view name = alias.flag.name;
  if (alias.translate == nullptr && alias.own.empty()) {
    note(formatted("{} changes nothing. {}", name, alias.flag.help));
    return {};
  }
  for (const std::string& value : invocation.values(name)) {
    TRY(alias.translate == nullptr ? give(invocation, name, alias.own, value)
                                   : alias.translate(invocation, name, value));
  }
  return {};
}

}  // namespace

std::vector<Flag> Refusal::flags() const {
  std::vector<Flag> all;
  for (const auto& [names, value] : {std::pair{with_values, "VALUE"}, {switches, ""}}) {
    for (const std::string_view name : split(names, ' ')) {
      if (!name.empty()) all.push_back({name, value, "", name == "--tty" ? 't' : '\0'});
    }
  }
  return all;
}

std::vector<Flag> all_flags() {
  std::vector<Flag> all;
  for (const Alias& alias : aliases()) all.push_back(alias.flag);
  for (const Refusal& refusal : refusals()) {
    std::ranges::copy(refusal.flags(), std::back_inserter(all));
  }
  return all;
}

void respell_command_switch(std::vector<std::string>& words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool has_text = i + 1 < words.size() && !words[i + 1].starts_with('-');
    if (words[i] == "--command" && !has_text) words[i] = "-c";
  }
}

Result<> translate_flags(Invocation& invocation) {
  TRY(refuse_the_missing(invocation));
  bool has_alias = false;
  for (const Alias& alias : aliases()) {
    if (!is_given(invocation, alias.flag)) continue;
    has_alias = true;
    TRY(apply_alias(alias, invocation));
  }
  TRY(shorten_serving_port(invocation));
  if (has_alias && invocation.has("--image") && !invocation.argument_vector.empty() &&
      !invocation.is_on("-c")) {
    warn({.message = "what follows -- replaces the image's entry point, as with Run:ai's -c",
          .hint = "add -c if you mean that; arguments for the entry point are `args` in a spec"});
  }
  return {};
}

void settle_requests(ResourceRequest& resources, const Invocation& invocation) {
  const bool asks_cpus = invocation.has("--cpu-core-request");
  const bool asks_memory = invocation.has("--cpu-memory-request");
  if (!asks_cpus && !asks_memory) return;
  if (!asks_cpus) resources.cpu_limit = resources.most_cpus();
  if (!asks_memory) resources.memory_limit = resources.most_memory();
  resources.burstable = true;
}

}  // namespace drover::cli::runai
