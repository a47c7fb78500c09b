#pragma once

#include <map>
#include <set>

#include "formats/manifest/peers.h"
#include "formats/manifest/reading.h"
#include "formats/manifest/resources.h"

namespace drover::formats::manifest {

/// What a kind's own controller would tell a pod. Values are as `expandVariables` reads them.
struct PodFacts {
  std::map<std::string, std::string> marks;      ///< Labels and annotations, for a fieldRef.
  std::map<std::string, std::string> variables;  ///< After a container's own.
  Peers peers;
};

/// One container's variables. Kubernetes expands each against those before it, and a spec's have
/// no order, so what can be filled in here is.
class Variables {
 public:
  Variables(Reading& reading, const PodFacts& facts, const ContainerResources& resources)
      : reading_(reading), facts_(facts), resources_(resources) {}

  /// Takes `envFrom` and `env` out of the container, but for what only a cluster can look up.
  Result<> read(Value& container);
  void add_controllers();

  /// Mends a word of a command that names other pods.
  Result<> rewrite(Value& word);

  /// Sets `env` and `secrets`.
  void write(Value& target) const;

 private:
  Result<bool> read_all_of(Value source);
  Result<bool> read_one(Value entry);
  Result<bool> read_reference(const std::string& name, Value& from);
  Result<bool> read_key(const std::string& name, const std::string& kind, Value reference);
  [[nodiscard]] std::optional<std::string> field(std::string_view path) const;
  [[nodiscard]] Result<std::optional<std::string>> resource(Value reference) const;
  Result<std::string> filled_in(const Value& text);
  Result<> set(const std::string& name, const Value& at, std::string_view text);
  void set_secret(const std::string& name, Value reference);
  void warn_of_peers(const Value& at, std::string_view text);

  Reading& reading_;
  const PodFacts& facts_;
  const ContainerResources& resources_;
  std::map<std::string, Value> plain_;
  std::map<std::string, Value> secret_;
  std::set<std::string> outside_;  ///< Passed through.
  std::set<std::string> later_;    ///< In `env`, and not yet read.
};

}  // namespace drover::formats::manifest
