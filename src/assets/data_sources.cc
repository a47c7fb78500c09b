#include "assets/data_sources.h"

#include <algorithm>

#include "base/mapping.h"
#include "base/text.h"
#include "model/reorganizing.h"
#include "store/data_sources.h"
#include "store/queries.h"

namespace drover::assets {
namespace {

using store::Database;
using store::StoredSource;
using Warnings = std::vector<std::string>;

DataSourceReport report_on(const StoredSource& stored, const DataSourceConfig& config) {
  DataSourceReport report{as_in_force(stored.definition, config)};
  if (!stored.project.empty()) report.project = stored.project;
  if (!stored.department.empty()) report.department = stored.department;
  report.kind_ = report.kind();
  report.updated_at = stored.updated_at;
  report.updated_by = stored.updated_by;
  if (const Result<> allowed = check_is_allowed(report, config); !allowed) {
    report.warnings.push_back(allowed.error().message);
  }
  return report;
}

Result<StoredSource> find(Database& database, const DataSourceOwner& owner,
                          const std::string& name) {
  if (auto found = TRY(store::find_data_source(database, owner, name))) return std::move(*found);
  const auto close = nearest(name, TRY(store::data_source_names(database, owner)));
  return fail(ErrorCode::NotFound, formatted("{} has no data source {}", owner.text(), quote(name)),
              close ? formatted("did you mean {}?", *close) : "see `drover data-source list`");
}

/// The projects in which the name means the owner's source. It is asked inside each write, so that
/// an owner that is being deleted leaves no source behind.
Result<std::vector<std::string>> projects_served(Database& database, const DataSourceOwner& owner,
                                                 const std::string& name, Warnings& warnings) {
  const Organization organization = TRY(store::load_organization(database));
  if (!owner.project.empty()) {
    const Project* project = organization.project(owner.project);
    if (project == nullptr) return no_such("project", owner.project, {});
    if (project->department &&
        TRY(store::find_data_source(database, {.department = *project->department}, name))) {
      warnings.push_back(
          formatted("it hides the source of that name in department {}", *project->department));
    }
    return std::vector{owner.project};
  }
  if (organization.department(owner.department) == nullptr) {
    return no_such("department", owner.department, {});
  }
  std::vector<std::string> projects;
  for (const Project& project : organization.projects) {
    if (project.department != owner.department) continue;
    if (TRY(store::find_data_source(database, {.project = project.name}, name))) {
      warnings.push_back(formatted("project {} has its own source of that name", project.name));
    } else {
      projects.push_back(project.name);
    }
  }
  return projects;
}

/// A name that is no secret's is neither kept nor repeated, since it may be the value itself.
Result<> check_secret(Database& database, const std::string& field, const std::string& secret,
                      const std::vector<std::string>& projects, Warnings& warnings) {
  std::vector<std::string> lacking;
  for (const std::string& project : projects) {
    if (!TRY(store::find_secret(database, {.project = project, .name = secret}))) {
      lacking.push_back(project);
    }
  }
  if (lacking.size() == projects.size()) {
    const bool is_one = projects.size() == 1;
    return fail_field(
        field,
        is_one ? formatted("project {} has no secret of that name", projects[0])
               : "none of the department's projects has a secret of that name",
        formatted("a source uses a project's secrets, never a user's own: `drover secret set NAME "
                  "-p {}`",
                  is_one ? projects[0] : "PROJECT"));
  }
  if (!lacking.empty()) {
    warnings.push_back(formatted("{}: these projects need secret {} before they can use it: {}",
                                 field, secret, join(lacking, ", ")));
  }
  return {};
}

bool is_sent_in_the_clear(const GitSource& git) {
  const auto is_at = [&](std::string_view host) {
    return git.url.starts_with(formatted("http://{}:", host)) ||
           git.url.starts_with(formatted("http://{}/", host));
  };
  return !git.token_secret.empty() && git.url.starts_with("http://") && !is_at("localhost") &&
         !is_at("127.0.0.1") && !is_at("[::1]");
}

Result<DataSourceReport> keep(Database& database, const StoredSource& stored,
                              const DataSource& before, const DataSourceConfig& config) {
  const DataSource& source = stored.definition;
  TRY(check_is_allowed(source, config));
  DataSourceReport report = report_on(stored, config);
  const auto projects =
      TRY(projects_served(database, report.owner(), source.name, report.warnings));
  auto earlier = before.secrets();
  for (const auto& [field, secret] : source.secrets()) {
    if (earlier[field] == secret) continue;
    TRY(check_secret(database, field, secret, projects, report.warnings));
  }
  if (!source.host_path.empty() && report.read_only && !source.read_only) {
    report.warnings.emplace_back("it is read-only, since the server allows that path no other way");
  }
  if (source.git && is_sent_in_the_clear(*source.git)) {
    report.warnings.emplace_back("git.url: over http the token crosses the network unencrypted");
  }
  TRY(store::put_data_source(database, stored));
  return report;
}

Result<> check_is_unused(Database& database, const DataSourceOwner& owner,
                         const std::string& name) {
  constexpr std::size_t most_shown = 10;
  Warnings unheeded;
  std::vector<std::string> ids;
  for (const std::string& project : TRY(projects_served(database, owner, name, unheeded))) {
    const auto found = TRY(store::workloads_naming_source(database, project, name));
    for (const std::int64_t id : found) ids.push_back(std::to_string(id));
  }
  if (ids.empty()) return {};
  const std::string count = count_of(std::ssize(ids), "live workload");
  if (ids.size() > most_shown) {
    ids.resize(most_shown);
    ids.emplace_back("...");
  }
  return fail(ErrorCode::Conflict,
              formatted("data source {} is named by {}: {}", name, count, join(ids, ", ")),
              "with --force, pods that run keep it, and those that have yet to start fail");
}

}  // namespace

Result<DataSourceReport> DataSources::create(const DataSourceOwner& owner, const Value& document,
                                             const std::string& by) const {
  const DataSource source = TRY(read_data_source(document));
  DataSourceReport report;
  TRY(store_.write([&](Database& database) -> Result<> {
    const auto names = TRY(store::data_source_names(database, owner));
    if (std::ranges::count(names, source.name) > 0) {
      return fail_field("name", formatted("{} has a data source {}", owner.text(), source.name),
                        "choose another name, or use `drover data-source update`",
                        ErrorCode::Conflict);
    }
    if (std::ssize(names) >= limits::data_sources_of_owner) {
      return fail(ErrorCode::TooLarge,
                  formatted("a project or a department may have {} data sources",
                            limits::data_sources_of_owner),
                  "delete one that is not needed");
    }
    report = TRY(keep(database, {owner.project, owner.department, source.name, now(), by, source},
                      {}, config_));
    return {};
  }));
  return report;
}

Result<DataSourceReport> DataSources::update(const DataSourceOwner& owner, const std::string& name,
                                             const Value& patch, const std::string& by) const {
  DataSourceReport report;
  TRY(store_.write([&](Database& database) -> Result<> {
    const DataSource before = TRY(find(database, owner, name)).definition;
    Value document = to_value(before);
    merge_patch(document, patch);
    const DataSource source = TRY(read_data_source(document));
    if (source.name != name) {
      return fail_field("name", "a data source cannot be renamed",
                        "create another, and delete this one");
    }
    report = TRY(keep(database, {owner.project, owner.department, name, now(), by, source}, before,
                      config_));
    return {};
  }));
  return report;
}

Result<DataSourceReport> DataSources::remove(const DataSourceOwner& owner, const std::string& name,
                                             bool force) const {
  DataSourceReport report;
  TRY(store_.write([&](Database& database) -> Result<> {
    report = report_on(TRY(find(database, owner, name)), config_);
    if (!force) TRY(check_is_unused(database, owner, name));
    return store::remove_data_source(database, owner, name);
  }));
  return report;
}

Result<DataSourceReport> DataSources::get(const DataSourceOwner& owner,
                                          const std::string& name) const {
  return report_on(
      TRY(store_.read([&](Database& database) { return find(database, owner, name); })), config_);
}

Result<std::vector<DataSourceReport>> DataSources::list(const std::vector<DataSourceOwner>& owners,
                                                        const std::string& name) const {
  return store_.read([&](Database& database) -> Result<std::vector<DataSourceReport>> {
    std::vector<DataSourceReport> reports;
    for (const DataSourceOwner& owner : owners) {
      const auto sources = TRY(store::list_data_sources(database, owner));
      for (const StoredSource& stored : sources) {
        if (name.empty() || stored.name == name) reports.push_back(report_on(stored, config_));
      }
    }
    return reports;
  });
}

}  // namespace drover::assets
