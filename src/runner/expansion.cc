#include "runner/expansion.h"

#include <map>
#include <set>

#include "base/text.h"

namespace drover::runner {
namespace {

using Words = std::vector<std::string>;

/// Linux starts no program with a longer argument or variable, or with much more of them in all.
constexpr std::size_t longest_word = 128U << 10U;
constexpr std::size_t most_growth = 2U << 20U;
constexpr std::size_t longest_chain = 100;

/// The variables of one process.
class Scope {
 public:
  Scope(std::initializer_list<const Words*> layers, const Words& expanded)
      : waiting_(expanded.begin(), expanded.end()), expanded_(expanded) {
    for (const Words* layer : layers) {
      for (const std::string& entry : *layer) {
        const auto equals = entry.find('=');
        if (equals == std::string::npos) {
          forget(entry);
        } else {
          values_[entry.substr(0, equals)] = entry.substr(equals + 1);
        }
      }
    }
  }

  void forget(const std::string& name) { values_.erase(name); }

  Result<> expand(std::string& text) {
    std::string result;
    std::string_view rest = text;
    const std::size_t after_last_bracket = text.size() - text.rfind(')');
    for (auto dollar = rest.find('$'); dollar != std::string_view::npos; dollar = rest.find('$')) {
      result += rest.substr(0, dollar);
      rest.remove_prefix(dollar);
      if (!rest.starts_with("$(") || rest.size() < after_last_bracket) {
        result += '$';
        rest.remove_prefix(rest.starts_with("$$") ? 2 : 1);
        continue;
      }
      const std::size_t end = rest.find(')');
      const std::string* value = TRY(value_of(std::string(rest.substr(2, end - 2))));
      result += value == nullptr ? rest.substr(0, end + 1) : std::string_view(*value);
      rest.remove_prefix(end + 1);
      if (value != nullptr) growth_ += value->size();
      if (result.size() >= longest_word || growth_ > most_growth) {
        return fail(ErrorCode::TooLarge,
                    "with $(NAME) expanded, its arguments or variables are longer than a program "
                    "can be given",
                    "pass large values in a file");
      }
    }
    text = result.append(rest);
    return {};
  }

  Result<> expand(Words& words) {
    for (std::string& word : words) TRY(expand(word));
    return {};
  }

  /// Gives `environment` the values of those that are expanded.
  Result<> write_to(Words& environment) {
    std::set<std::string> names;
    for (const std::string& name : expanded_) {
      if (TRY(value_of(name)) != nullptr) names.insert(name);
    }
    std::erase_if(environment, [&](const std::string& entry) {
      return names.contains(entry.substr(0, entry.find('=')));
    });
    environment.reserve(environment.size() + names.size());
    for (const std::string& name : names) {
      environment.push_back(formatted("{}={}", name, values_[name]));
    }
    return {};
  }

 private:
  /// Null if it has none, or none yet.
  Result<const std::string*> value_of(const std::string& name) {
    const auto found = values_.find(name);
    if (found == values_.end() || in_progress_.contains(name)) return nullptr;
    if (waiting_.erase(name) == 0) return &found->second;
    if (in_progress_.size() == longest_chain) {
      return fail(ErrorCode::TooLarge,
                  formatted("more than {} variables lead to {}, each by way of the next",
                            longest_chain, quote(name)),
                  "give some of them plain values");
    }
    in_progress_.insert(name);
    TRY(expand(found->second));
    in_progress_.erase(name);
    return &found->second;
  }

  std::map<std::string, std::string> values_;
  std::set<std::string> waiting_;
  std::set<std::string> in_progress_;
  const Words& expanded_;
  std::size_t growth_ = 0;
};

Result<> expand_probes(protocol::Launch& launch, Scope& scope) {
  if (!launch.setup || !launch.setup->probes) return {};
  protocol::Probes& probes = *launch.setup->probes;
  for (auto* probe : {&probes.startup, &probes.readiness, &probes.liveness}) {
    if (!probe->has_value()) continue;
    TRY(scope.expand(probe->value().arguments));
    TRY(scope.expand(probe->value().text));
  }
  return {};
}

Result<> expand_in(protocol::Container& container, protocol::Launch& launch, bool is_main) {
  Scope scope({&launch.environment, &container.environment}, container.expanded);
  // These are the host's numbers, and a runtime may give the container others.
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}) scope.forget(name);
  TRY(scope.write_to(container.environment));
  TRY(scope.expand(container.arguments));
  TRY(scope.expand(container.text));
  TRY(scope.expand(container.entry_arguments));
  return is_main ? expand_probes(launch, scope) : Result<>();
}

}  // namespace

Result<> expand_variables(protocol::Launch& launch) {
  if (launch.setup) {
    protocol::Containers& containers = launch.setup->containers;
    for (protocol::Container& container : containers.list) {
      TRY(expand_in(container, launch, &container == containers.list.data()));
    }
    if (containers.rank) TRY(expand_in(*containers.rank, launch, false));
  }
  Scope scope({&launch.environment}, launch.expanded);
  TRY(scope.write_to(launch.environment));
  if (launch.has_containers()) return {};
  TRY(scope.expand(launch.arguments));
  return expand_probes(launch, scope);
}

}  // namespace drover::runner
