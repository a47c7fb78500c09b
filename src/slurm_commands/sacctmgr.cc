#include <algorithm>

#include "base/text.h"
#include "slurm_commands/views/association_fields.h"
#include "slurm_commands/views/conventions.h"
#include "slurm_commands/views/scontrol.h"

namespace drover::slurm_commands {
namespace {

using scontrol_verbs::abbreviates;

constexpr Messages messages("sacctmgr");

constexpr std::string_view usage =
    "sacctmgr [OPTIONS] list|show user|account|association|cluster|qos [NAME...]\n"
    "         [where user=|account=|cluster=|name=NAMES] [withassoc] [format=FIELDS]";

using enum Takes;
constexpr Option options[] = {
    {"associations", 's', nothing, "the same as withassoc"},
    {"help", 'h', nothing, "show this"},
    {"immediate", 'i', nothing, idle},
    {"noheader", 'n', nothing, "no header"},
    {"parsable", 'p', nothing, "columns that end with |"},
    {"parsable2", 'P', nothing, "columns with | between them"},
    {"quiet", 'Q', nothing, idle},
    {"readonly", 'r', nothing, idle},
    {"usage", 0, nothing, "show this"},
    {"verbose", 'v', nothing, idle},
    {"version", 'V', nothing, "show the release of Slurm that this follows"},
};

struct Request {
  Words users;
  Words accounts;
  Words clusters;
  Words qualities;
  Words format;
  bool with_associations = false;
};

bool passes(const Words& allowed, const char* name) {
  return allowed.empty() || std::ranges::count(allowed, name) > 0;
}

std::vector<Entry> associations(const Roster& roster, const Request& request) {
  std::vector<Entry> entries;
  for (const Association& each : associations_of(roster, request.accounts, request.users)) {
    if (!each.user.empty()) {
      entries.push_back({each, "", &roster.users.at(each.user)});
    } else if (request.users.empty()) {
      entries.push_back({each});
    }
  }
  return entries;
}

std::vector<Entry> accounts(const Roster& roster, const Request& request) {
  std::vector<Entry> entries;
  for (Entry& entry : associations(roster, request)) {
    if (!request.with_associations) {
      if (!entries.empty() && entries.back().project == entry.project) continue;
      entry = {{entry.project}};
    }
    entry.name = entry.project->name;
    entries.push_back(std::move(entry));
  }
  return entries;
}

std::vector<Entry> users(const Roster& roster, const Request& request) {
  std::multimap<std::string, const ProjectReport*> projects;
  for (const Entry& entry : associations(roster, request))
    projects.emplace(entry.user, entry.project);
  std::vector<Entry> entries;
  for (const auto& [name, submitter] : roster.users) {
    const auto [first, last] = projects.equal_range(name);
    if (first != last && request.with_associations) {
      for (auto at = first; at != last; ++at)
        entries.push_back({{at->second, name}, name, &submitter});
    } else if (first != last || (request.accounts.empty() && passes(request.users, name.c_str()))) {
      entries.push_back({{nullptr, name}, name, &submitter});
    }
  }
  return entries;
}

std::vector<Entry> clusters(const Roster& /*roster*/, const Request& /*request*/) {
  return {Entry{{}, "drover"}};
}

std::vector<Entry> qualities(const Roster& /*roster*/, const Request& /*request*/) {
  return {Entry{{}, "normal"}};
}

struct Entity {
  std::string_view name;
  std::size_t least_letters;
  Words Request::* names;  ///< What a bare word or name= chooses by, if anything.
  std::vector<Entry> (*entries)(const Roster&, const Request&);
  std::string_view instead;  ///< How to change one.
  std::string_view format;
  std::string_view more_format;  ///< With associations.
};

constexpr Entity entities[] = {
    {"users", 1, &Request::users, users,
     "use `drover user`, and `drover project add-member` or `remove-member`",
     "user,defaultaccount,admin",
     "cluster,account,partition,share,priority,maxjobs,maxnodes,maxcpus,maxsubmit,maxwall,"
     "maxcpumins,qos,defaultqos"},
    {"accounts", 2, &Request::accounts, accounts,
     "use `drover project create`, `update` or `delete`", "account,description,organization",
     "cluster,parentname,user,share,priority,grpjobs,grpnodes,grpcpus,grpmem,grpsubmit,grpwall,"
     "grpcpumins,maxjobs,maxnodes,maxcpus,maxsubmit,maxwall,maxcpumins,qos,defaultqos"},
    {"associations", 2, nullptr, associations, "use `drover project add-member` or `remove-member`",
     "cluster,account,user,partition,share,priority,grpjobs,grptres,grpsubmit,grpwall,grptresmins,"
     "maxjobs,maxtres,maxtrespernode,maxsubmit,maxwall,maxtresmins,qos,defaultqos,grptresrunmins"},
    {"clusters", 2, &Request::clusters, clusters, "a server is one cluster; `drover up` starts one",
     "cluster,controlhost,controlport,rpc,share,grpjobs,grptres,grpsubmit,maxjobs,maxtres,"
     "maxsubmit,maxwall,qos,defaultqos"},
    {"qos", 1, &Request::qualities, qualities,
     "limits belong to projects (`drover project update`) and to the configuration's queues",
     "name,priority,gracetime,preempt,preemptexempttime,preemptmode,flags,usagethres,usagefactor,"
     "grptres,grptresmins,grptresrunmins,grpjobs,grpsubmit,grpwall,maxtres,maxtrespernode,"
     "maxtresmins,maxwall,maxtrespu,maxjobspu,maxsubmitpu,maxtrespa,maxjobspa,maxsubmitpa,mintres"},
};

constexpr std::string_view changing_verbs[] = {"add",    "create",  "delete", "remove", "modify",
                                               "update", "archive", "clear",  "load"};

Result<const Entity*> entity_to_list(const Words& words) {
  constexpr auto hint = "Drover can list user, account, association, cluster and qos";
  if (words.empty()) return fail(ErrorCode::Invalid, "no command was given", hint);
  const Entity* found = nullptr;
  for (const Entity& entity : entities) {
    if (words.size() > 1 && abbreviates(words[1], entity.name, entity.least_letters))
      found = &entity;
  }
  if (abbreviates(words[0], "list", 2) || abbreviates(words[0], "show", 3)) {
    if (found != nullptr) return found;
    return fail(ErrorCode::Invalid, "No valid entity in list command", hint);
  }
  for (const std::string_view verb : changing_verbs) {
    if (!abbreviates(words[0], verb, 3)) continue;
    return fail(
        ErrorCode::Invalid,
        formatted("sacctmgr: error: {} is not supported: Drover's sacctmgr only reads", verb),
        found == nullptr ? "use `drover project` or `drover user`" : std::string(found->instead));
  }
  return fail(ErrorCode::Invalid, "invalid keyword: " + words[0], hint);
}

Words* list_named(std::string_view key, const Entity& entity, Request& request) {
  if (abbreviates(key, "format", 1)) return &request.format;
  if (abbreviates(key, "users", 1)) return &request.users;
  if (abbreviates(key, "accounts", 2)) return &request.accounts;
  if (abbreviates(key, "clusters", 1)) return &request.clusters;
  if (abbreviates(key, "qos", 1)) return &request.qualities;
  return abbreviates(key, "names", 1) && entity.names != nullptr ? &(request.*entity.names)
                                                                 : nullptr;
}

Result<Request> read_request(const Arguments& arguments, const Entity& entity) {
  Request request{.with_associations = arguments.has("associations")};
  for (const std::string& word : std::span(arguments.operands).subspan(2)) {
    if (to_lower(word) == "where") continue;
    if (abbreviates(word, "withassoc", 5)) {
      request.with_associations = true;
      continue;
    }
    const std::size_t equals = word.find('=');
    const bool is_bare = equals == std::string::npos;
    Words* list = list_named(is_bare ? "name" : word.substr(0, equals), entity, request);
    const auto is_modifier = [&](std::string_view name) { return abbreviates(word, name, 5); };
    constexpr std::string_view modifiers[] = {"withcoordinator", "withdeleted", "withrawqos",
                                              "wolimits"};
    if (list == nullptr || std::ranges::any_of(modifiers, is_modifier)) {
      return fail(ErrorCode::Invalid, " Unknown condition: " + word,
                  "Drover takes user=, account=, cluster=, name=, format= and withassoc");
    }
    std::ranges::move(comma_list(is_bare ? word : word.substr(equals + 1)),
                      std::back_inserter(*list));
  }
  return request;
}

Result<Layout> layout_for(const Entity& entity, const Request& request) {
  const std::string usual =
      formatted("{},{}", entity.format, request.with_associations ? entity.more_format : "");
  Layout layout = accounting_layout(request.format.empty() ? usual : join(request.format, ","),
                                    labels_of(association_fields()));
  if (layout.unknown.empty()) return layout;
  return fail(ErrorCode::Invalid, formatted("Unknown field '{}'", layout.unknown[0]));
}

Result<> list(const Arguments& arguments) {
  const Entity& entity = *TRY(entity_to_list(arguments.operands));
  Request request = TRY(read_request(arguments, entity));
  const Layout layout = TRY(layout_for(entity, request));
  auto client = TRY(client::Client::connect());
  const Roster roster = TRY(load_roster(client));
  request.users = roster.users_meant(request.users);
  std::vector<Entry> entries;
  if (passes(request.clusters, "drover") && passes(request.qualities, "normal")) {
    entries = entity.entries(roster, request);
  }
  if (entity.name == "clusters" && !entries.empty()) entries[0].host = TRY(client.status())->host;
  Sheet sheet = sheet_of(association_fields(), entries);
  for (Label& label : sheet.labels) {
    if (!label.header.empty()) label.name = label.header;
  }
  print(accounting_text(sheet, layout, !arguments.has("noheader"), delimiting_of(arguments)));
  return {};
}

}  // namespace

int sacctmgr(const Words& words) {
  auto arguments = read_arguments("sacctmgr", options, words);
  if (!arguments) return 1;
  for (const char* verb : {"help", "version"}) {
    if (arguments->operands == Words{verb}) arguments->options.push_back({verb});
  }
  if (const auto status = answer_at_once(messages, usage, options, *arguments)) return *status;
  const Result<> outcome = list(*arguments);
  if (outcome) return 0;
  // Slurm's refusals of a command line do not begin with the command's name.
  const bool is_refusal = outcome.error().code == ErrorCode::Invalid;
  messages.failure(is_refusal ? "" : "sacctmgr: error: ", outcome.error());
  return 1;
}

}  // namespace drover::slurm_commands
