// The routes about templates.

#include <algorithm>
#include <span>

#include "api/access.h"
#include "api/reports.h"
#include "api/route.h"
#include "assets/catalogue.h"
#include "base/text.h"
#include "model/queue_defaults.h"
#include "model/reorganizing.h"
#include "model/roles.h"
#include "model/software_defaults.h"
#include "store/catalogue.h"

namespace drover::api {
namespace {

using store::Database;
using store::TemplateOwner;

constexpr std::size_t most_templates = 200;
constexpr std::size_t longest_description = 500;

/// A viewer sees no more of a project's template than of its workloads.
Template as_seen_by_caller(const Call& call, Template saved) {
  if (!saved.project || call.rights.administers(*saved.project)) return saved;
  const auto organization = call.services.control.organization();
  const Project* project = organization->project(*saved.project);
  if (project == nullptr || !may_use(*organization, *project, call.caller.name)) {
    conceal_private_parts(saved.spec);
  }
  return saved;
}

/// The caller, and then the project that the query names or else all of theirs.
Result<std::vector<TemplateOwner>> owners_for(const Call& call) {
  const std::string only = call.text("project");
  const std::vector<std::string> known = known_projects(call);
  if (!only.empty() && std::ranges::count(known, only) == 0) return no_such_project(call, only);
  std::vector<TemplateOwner> owners{{.user = call.caller.name}};
  for (const std::string& project : known) {
    if (only.empty() || only == project) owners.push_back({.project = project});
  }
  return owners;
}

/// The user's own comes first, and then that of the project which a submission has by default.
Result<Template> load_template(Database& database, std::span<const TemplateOwner> owners,
                               const std::string& name) {
  std::vector<Template> found;
  std::vector<std::string> projects;
  std::vector<std::string> names;
  for (const TemplateOwner& owner : owners) {
    std::ranges::move(TRY(store::template_names(database, owner)), std::back_inserter(names));
    std::optional<Template> saved = TRY(store::find_template(database, owner, name));
    if (!saved) continue;
    if (saved->user || saved->project == default_name) return std::move(*saved);
    found.push_back(std::move(*saved));
    projects.push_back(owner.project);
  }
  if (found.empty()) return no_such("template", name, names);
  if (found.size() == 1) return std::move(found[0]);
  return fail(ErrorCode::Conflict,
              formatted("several projects have a template {}: {}", name, join(projects, ", ")),
              "choose one with --project");
}

Result<> reply_with_template(Call& call, std::span<const TemplateOwner> owners,
                             const std::string& name) {
  Template saved = TRY(call.services.store.read(
      [&](Database& database) { return load_template(database, owners, name); }));
  return call.reply_json(to_value(as_seen_by_caller(call, std::move(saved))));
}

Result<> get_template(Call& call) {
  return reply_with_template(call, TRY(owners_for(call)), call.id);
}

Result<> get_project_template(Call& call) {
  const TemplateOwner owner{.project = call.id};
  return reply_with_template(call, {&owner, 1}, call.item);
}

Result<> list_templates(Call& call) {
  const store::Window window = TRY(call.window());
  std::vector<TemplateOwner> owners = TRY(owners_for(call));
  if (!call.text("project").empty()) owners.erase(owners.begin());
  TemplateList list;
  TRY(call.services.store.read([&](Database& database) -> Result<> {
    for (const TemplateOwner& owner : owners) {
      const std::vector<std::string> names = TRY(store::template_names(database, owner));
      for (const std::string& name : names) {
        if (list.total++ < window.offset || std::ssize(list.templates) >= window.limit) continue;
        list.templates.push_back(
            as_seen_by_caller(call, TRY(load_template(database, {&owner, 1}, name))));
        std::string().swap(list.templates.back().spec.script);
      }
    }
    return {};
  }));
  return call.reply_json(to_value(list));
}

/// What its owner gave: without what its queue and its entry would fill in again.
Result<WorkloadSpec> spec_to_save(Call& call, const std::string& reference) {
  if (reference.empty()) {
    return fail_field("workload", "it is missing", "give the id or name of the one to save");
  }
  const Subject subject = TRY(call.services.store.read(
      [&](Database& database) { return find_subject(database, reference, scope_of(call)); }));
  const Workload& workload = subject.workload;
  if (!call.caller.may_act_for(workload.user)) {
    return fail(ErrorCode::Forbidden,
                formatted("workload {} belongs to {}", workload.id, workload.user),
                "save one of your own; `drover submit --hold` makes one that does not run");
  }
  WorkloadSpec spec = TRY(call.services.store.read([&](Database& database) {
    return store::load_spec(database, workload.id, workload.revision);
  }));
  if (workload.external || (spec.batch && spec.batch->interactive)) {
    return fail(ErrorCode::Conflict,
                formatted("workload {} has no spec that could be submitted", workload.id),
                "save one that came from `drover submit`, or from Drover's sbatch");
  }
  spec = without_queue_defaults(std::move(spec), *call.services.control.config());
  if (spec.software.empty()) return spec;
  const SoftwareChoice choice = SoftwareChoice::of(spec.software);
  const auto entry = TRY(assets::Catalogue(call.services.store).find(choice.name));
  const auto is_its_version = [&](const SoftwareVersion& each) {
    return each.name == choice.version;
  };
  if (entry && (!choice.version || std::ranges::any_of(entry->versions, is_its_version))) {
    return without_software(spec, *entry);
  }
  spec.software.clear();
  return spec;
}

/// Inside the write, so that a project that is being deleted leaves no template behind.
Result<> check_room_for_template(Database& database, const TemplateOwner& owner,
                                 const std::string& name) {
  if (!owner.project.empty() &&
      TRY(store::load_organization(database)).project(owner.project) == nullptr) {
    return no_such("project", owner.project, {});
  }
  const std::vector<std::string> names = TRY(store::template_names(database, owner));
  if (names.size() < most_templates || std::ranges::count(names, name) > 0) return {};
  return fail(ErrorCode::TooLarge,
              formatted("a user or a project may have {} templates", most_templates),
              "delete one that is not needed");
}

Result<> save_template(Call& call, const TemplateOwner& owner, const std::string& name) {
  TRY(check_catalogue_name("name", name));
  const auto request = TRY(from_value<TemplateRequest>(*TRY(call.document())));
  if (request.description.size() > longest_description ||
      printable(request.description) != request.description) {
    return fail_field("description", "it is too long, or has a control character",
                      formatted("use one line of up to {} bytes", longest_description));
  }
  Template saved{.name = name,
                 .description = request.description,
                 .updated_at = now(),
                 .updated_by = call.caller.name,
                 .spec = TRY(spec_to_save(call, request.workload))};
  if (owner.project.empty()) {
    saved.user = owner.user;
  } else {
    saved.project = owner.project;
  }
  make_reusable(saved);
  std::vector<std::string> warnings = std::exchange(saved.warnings, {});
  TRY(call.services.store.write([&](Database& database) -> Result<> {
    TRY(check_room_for_template(database, owner, name));
    return store::put_template(database, saved);
  }));
  saved.warnings = std::move(warnings);
  return call.reply_json(to_value(saved));
}

Result<> delete_template(Call& call, const TemplateOwner& owner, const std::string& name) {
  TRY(call.services.store.write([&](Database& database) -> Result<> {
    if (TRY(store::remove_template(database, owner, name))) return {};
    if (!owner.project.empty()) {
      return no_such("template", name, TRY(store::template_names(database, owner)));
    }
    return fail(ErrorCode::NotFound, "you have no template " + quote(name),
                "see `drover template list`; a project's needs --project");
  }));
  return call.reply_json(Value::map());
}

Result<> save_own_template(Call& call) {
  return save_template(call, {.user = call.caller.name}, call.id);
}

Result<> delete_own_template(Call& call) {
  return delete_template(call, {.user = call.caller.name}, call.id);
}

Result<> save_project_template(Call& call) {
  return save_template(call, {.project = call.id}, call.item);
}

Result<> delete_project_template(Call& call) {
  return delete_template(call, {.project = call.id}, call.item);
}

}  // namespace

std::vector<Route> template_routes() {
  using enum Permission;
  constexpr Content saved = json_of<Template>;
  constexpr Content request = json_of<TemplateRequest>;
  constexpr std::string_view own = "/api/v1/templates/{name}";
  constexpr std::string_view of_project = "/api/v1/projects/{name}/templates/{template}";
  return {
      Route("GET", "/api/v1/templates", signed_in, list_templates, "listTemplates",
            "List the caller's templates and their projects', without scripts")
          .takes(std::vector<Parameter>{{"project", "string", "Only this project's"}})
          .paged()
          .gives(json_of<TemplateList>),
      Route("GET", own, signed_in, get_template, "getTemplate",
            "Show the caller's template of that name, or else one of their projects'")
          .takes(std::vector<Parameter>{{"project", "string", "The only project to look in"}})
          .gives(saved),
      Route("PUT", own, member, save_own_template, "saveTemplate",
            "Save a workload's spec as a template of the caller's, or replace one")
          .takes(request)
          .gives(saved),
      Route("DELETE", own, member, delete_own_template, "deleteTemplate",
            "Delete a template of the caller's")
          .gives(json_of<Value>),
      Route("GET", of_project, project_viewer, get_project_template, "getProjectTemplate",
            "Show a project's template")
          .gives(saved),
      Route("PUT", of_project, project_administrator, save_project_template, "saveProjectTemplate",
            "Save a workload's spec as a project's template, or replace one")
          .takes(request)
          .gives(saved),
      Route("DELETE", of_project, project_administrator, delete_project_template,
            "deleteProjectTemplate", "Delete a project's template")
          .gives(json_of<Value>),
  };
}

}  // namespace drover::api
