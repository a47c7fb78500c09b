#pragma once

#include <memory>

#include "auth/secrets.h"
#include "model/config.h"
#include "model/data_source.h"

namespace drover::assets {

/// Projects' and departments' data sources. Who may change or see one is the caller's to decide.
class DataSources {
 public:
  DataSources(store::Store& store, const DataSourceConfig& config)
      : store_(store), config_(config) {}

  Result<DataSourceReport> create(const DataSourceOwner& owner, const Value& document,
                                  const std::string& by) const;

  /// By a JSON merge patch.
  Result<DataSourceReport> update(const DataSourceOwner& owner, const std::string& name,
                                  const Value& patch, const std::string& by) const;

  /// One that a live workload names is refused, unless `force` is set.
  Result<DataSourceReport> remove(const DataSourceOwner& owner, const std::string& name,
                                  bool force) const;

  Result<DataSourceReport> get(const DataSourceOwner& owner, const std::string& name) const;

  /// With a `name`, only those that have it.
  Result<std::vector<DataSourceReport>> list(const std::vector<DataSourceOwner>& owners,
                                             const std::string& name) const;

  /// What the spec's names mean now, for a workload of that user's. An error names the field.
  Result<ResolvedSources> resolve(const WorkloadSpec& spec, const std::string& user,
                                  const auth::Secrets& secrets) const;
  Result<std::shared_ptr<const ResolvedSources>> resolve_at_launch(
      std::int64_t workload, const WorkloadSpec& spec, const auth::Secrets& secrets) const;

 private:
  store::Store& store_;
  const DataSourceConfig& config_;
};

}  // namespace drover::assets
