#include "model/spec.h"

#include "base/text.h"
#include "model/container_parts.h"
#include "model/gang.h"
#include "model/limits.h"
#include "model/mail_address.h"
#include "model/outputs.h"
#include "model/pod_features.h"
#include "model/serving.h"
#include "model/signal_names.h"
#include "model/slurm_options.h"

namespace drover {
namespace {

Result<> check_argument(std::string_view field, std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    return fail_field(field, "it holds a NUL byte, which no program can be given", "remove it");
  }
  if (std::ssize(text) > limits::argument.count) {
    return fail_field(field, "it is over Linux's limit of 128Ki for one argument or variable",
                      "pass it in a file", ErrorCode::TooLarge);
  }
  return {};
}

Result<> check_name(std::string_view field, std::string_view name) {
  if (name.size() > limits::name_length) {
    return fail_field(field, formatted("it is longer than {} bytes", limits::name_length),
                      "shorten it");
  }
  if (printable(name) != name) {
    return fail_field(field, quote(name) + " has a control character or is not UTF-8",
                      "use printable text");
  }
  return {};
}

/// The field of a role, if the spec has roles and that one gives it; or else the spec's own.
std::string field_of(std::string_view key, std::size_t role, bool is_its_own) {
  return is_its_own ? formatted("distributed.roles[{}].{}", role, key) : std::string(key);
}

Result<> check_commands(const WorkloadSpec& spec) {
  const std::vector<PodRole> roles = roles_of(spec);
  const bool is_mpi = spec.distributed && spec.distributed->framework == Framework::mpi;
  for (std::size_t i = 0; i < (is_mpi ? 1 : roles.size()); ++i) {
    const Command& command = roles[i].command;
    const std::string field = field_of("command", i, !roles[i].name.empty());
    if (trim(command.text).empty() && command.arguments.empty() && spec.script.empty() &&
        image_of(roles[i], spec).empty() && spec.software.empty()) {
      return fail_field(field, "there is nothing to run",
                        "give a command, as in: drover submit -- python train.py");
    }
    if (!command.arguments.empty() && command.arguments[0].empty()) {
      return fail_field(field, "the program's name is empty", "name a program");
    }
  }
  return {};
}

Result<> check_program(const WorkloadSpec& spec) {
  TRY(check_commands(spec));
  if (!spec.command.empty() && !spec.script.empty()) {
    return fail_field("command", "a workload runs a command or a script, not both", "remove one");
  }
  if (spec.script.empty()) {
    if (spec.args.empty() || (spec.command.empty() && (has_images(spec) || !spec.software.empty())))
      return {};
    return fail_field("args", "these are for a script or an image's entry point, and neither runs",
                      "put them in the command");
  }
  if (std::ssize(spec.script) > limits::script.count) {
    return fail_field("script", "it is over the limit of " + format_bytes(limits::script),
                      "move its data to a file of its own", ErrorCode::TooLarge);
  }
  const std::string_view first_line =
      std::string_view(spec.script).substr(0, spec.script.find('\n'));
  if (!first_line.starts_with("#!") || trim(first_line.substr(2)).empty()) {
    return fail_field("script", "its first line does not name an interpreter",
                      "begin it with #!/bin/bash");
  }
  return check_argument("script", first_line);
}

/// Everything that is handed to execve, one by one and in all.
Result<> check_arguments(const WorkloadSpec& spec) {
  std::size_t total = 0;
  const auto check = [&](std::string_view field, std::string_view text) {
    total += text.size() + 1 + sizeof(char*);
    return check_argument(field, text);
  };
  const auto check_all = [&](std::string_view field, const Environment& variables) -> Result<> {
    for (const auto& [name, value] : variables) {
      if (name.empty() || name.find('=') != std::string::npos) {
        return fail_field(field, quote(name) + " cannot be a variable's name",
                          "give a name that is not empty and has no =");
      }
      TRY(check(formatted("{}.{}", field, printable(name.substr(0, 100))),
                formatted("{}={}", name, value)));
    }
    return {};
  };
  const auto check_words = [&](std::string_view field, const Command& command) -> Result<> {
    for (const auto& argument : command.arguments) TRY(check(field, argument));
    return check(field, command.text);
  };
  TRY(check_words("command", spec.command));
  for (std::size_t i = 0; spec.distributed && i < spec.distributed->roles.size(); ++i) {
    TRY(check_words(field_of("command", i, true), spec.distributed->roles[i].command));
  }
  for (const auto& argument : spec.args) TRY(check("args", argument));
  TRY(check("workDir", spec.work_dir));
  TRY(check("streams.input", spec.streams.input));
  TRY(check("streams.output", spec.streams.output));
  TRY(check("streams.error", spec.streams.error));
  TRY(check("origin.directory", spec.origin.directory));
  TRY(check("origin.host", spec.origin.host));
  TRY(check_all("env", spec.env));
  TRY(check_all("origin.env", spec.origin.env));
  if (spec.batch) TRY(check_all("batch.variables", spec.batch->variables));
  for (const auto& word : spec.slurm_options) TRY(check("slurmOptions", word));
  if (spec.batch && spec.batch->request) {
    for (const auto& word : spec.batch->request->options) TRY(check("batch.request.options", word));
  }
  if (total > static_cast<std::size_t>(limits::arguments_and_environment.count)) {
    return fail_field("env",
                      "the arguments and variables together are over the limit of " +
                          format_bytes(limits::arguments_and_environment),
                      "pass large values in a file", ErrorCode::TooLarge);
  }
  return {};
}

Result<> check_gpus(const ResourceRequest& resources) {
  const auto& fraction = resources.gpu_fraction;
  const auto& memory = resources.gpu_memory;
  if (resources.gpus > whole(1) && resources.gpus->count % 1000 != 0) {
    return fail_field("resources.gpus", "a fraction must be less than one GPU",
                      "give a whole number; with gpuFraction, it gets that part of each");
  }
  if (fraction && (*fraction == Milli{} || *fraction > whole(1))) {
    return fail_field("resources.gpuFraction", "it must be over 0, and at most 1",
                      "give the part of each card, such as 0.5");
  }
  if (memory && (*memory < mebibytes(1) || *memory > limits::gpu_memory)) {
    return fail_field("resources.gpuMemory",
                      "it must be from 1Mi to " + format_bytes(limits::gpu_memory),
                      "give what it needs of each card, such as 8Gi");
  }
  if (fraction && memory) {
    return fail_field("resources.gpuMemory", "gpuFraction already gives the part of each card",
                      "keep one of the two");
  }
  if ((fraction || memory) && resources.gpus && *resources.gpus < whole(1)) {
    return fail_field(
        "resources.gpus",
        formatted("with {} it counts the cards, so it cannot be {}",
                  fraction ? "gpuFraction" : "gpuMemory", format_milli(*resources.gpus)),
        "give a whole number from 1, or leave it out for one card");
  }
  if (resources.exclusive && !resources.slice().is_whole()) {
    return fail_field("resources.exclusive",
                      "it takes whole cards, and this asks for a part of one",
                      "keep one of the two");
  }
  return {};
}

Result<> check_licenses(const Licenses& licenses) {
  TRY(check_count("resources.licenses", licenses.size(), limits::license_kinds));
  for (const auto& [name, count] : licenses) {
    TRY(check_name("resources.licenses", name));
    if (name.empty()) {
      return fail_field("resources.licenses", "a licence has no name", "write it as {fluent: 1}");
    }
    if (count < 1 || count > limits::license_count) {
      return fail_field("resources.licenses." + name,
                        formatted("it must be from 1 to {}", limits::license_count),
                        "give how many each run needs");
    }
  }
  return {};
}

Result<> check_limits(const ResourceRequest& resources) {
  if (resources.cpu_limit && *resources.cpu_limit < resources.cpus.value_or(Milli{10})) {
    return fail_field("resources.cpuLimit",
                      resources.cpus ? "it is less than cpus" : "it is less than 0.01 CPUs",
                      "raise it, or leave it out");
  }
  if (resources.memory_limit && *resources.memory_limit < resources.memory.value_or(mebibytes(1))) {
    return fail_field("resources.memoryLimit",
                      resources.memory ? "it is less than memory" : "it is less than 1Mi",
                      "raise it, or leave it out");
  }
  return {};
}

Result<> check_request(const ResourceRequest& resources) {
  if (resources.cpus && *resources.cpus < Milli{10}) {
    return fail_field("resources.cpus", "a pod needs at least 0.01 CPUs",
                      "give more, or leave it out for no limit");
  }
  if (resources.memory && *resources.memory < mebibytes(1)) {
    return fail_field("resources.memory", "a pod needs at least 1Mi",
                      "give more, or leave it out for no limit");
  }
  TRY(check_limits(resources));
  TRY(check_gpus(resources));
  return check_licenses(resources.licenses);
}

Result<> check_role_request(const PodRole& role, std::size_t number) {
  if (!role.resources) return {};
  const Result<> checked = check_request(*role.resources);
  if (checked) return {};
  const Error& error = checked.error();
  return fail_field(field_of(error.field, number, true),
                    error.message.substr(error.message.find(": ") + 2), error.hint, error.code);
}

Result<> check_resources(const WorkloadSpec& spec) {
  TRY(check_request(spec.resources));
  for (std::size_t i = 0; spec.distributed && i < spec.distributed->roles.size(); ++i) {
    TRY(check_role_request(spec.distributed->roles[i], i));
  }
  TRY(check_distribution(spec));
  if (spec.time_limit_signal) {
    const Result<int> number = parse_signal(spec.time_limit_signal->signal);
    if (!number) {
      return fail_field("timeLimitSignal.signal", number.error().message, number.error().hint);
    }
  }
  if (spec.time_limit == Duration::zero()) {
    return fail_field("timeLimit", "it is zero", "leave it out for no limit");
  }
  if (spec.debug_on_failure == Duration::zero()) {
    return fail_field("debugOnFailure", "it is zero", "leave it out to end at a failure");
  }
  if (spec.idle_timeout && *spec.idle_timeout < 1s) {
    return fail_field("idleTimeout", "it is less than a second", "leave it out for no time-out");
  }
  if (spec.retries && (*spec.retries < 0 || *spec.retries > limits::retries)) {
    return fail_field("retries", formatted("it must be from 0 to {}", limits::retries),
                      "give how many times to try again after a failure");
  }
  return {};
}

/// The rest is for sweep::check.
Result<> check_can_sweep(const WorkloadSpec& spec) {
  if (!spec.sweep) return {};
  if (spec.array) {
    return fail_field("array", "a sweep numbers its own runs",
                      "leave it out; sweep.parallel limits how many run at once");
  }
  if (spec.type == WorkloadType::batch || spec.type == WorkloadType::training) return {};
  return fail_field("sweep",
                    formatted("its runs must end, which the type {} does not", name_of(spec.type)),
                    "make it batch or training");
}

}  // namespace

template <>
const detail::Record& detail::record_of<WorkloadSpec>() {
  using Members = boost::mp11::mp_append<MembersOf<WorkloadSpec>, MembersOf<WorkloadSpecContinued>>;
  static const Record record = make_record<WorkloadSpec>(Members{});
  return record;
}

GpuSlice ResourceRequest::slice() const {
  const bool is_part = gpu_fraction || gpu_memory;
  const Milli asked = gpus.value_or(is_part ? whole(1) : Milli{});
  if (asked == Milli{}) return {};
  if (asked < whole(1)) return {1, asked};
  if (gpu_memory) return {asked.count / 1000, {}, *gpu_memory};
  return {asked.count / 1000, gpu_fraction.value_or(whole(1))};
}

Resources ResourceRequest::counted() const {
  const GpuSlice part = slice();
  return {{part.cards * part.share.count},
          cpus.value_or(whole(1)),
          memory.value_or(memory_limit.value_or(Bytes{}))};
}

Result<> validate(const WorkloadSpec& spec) {
  TRY(check_name("name", spec.name));
  TRY(check_count("labels", spec.labels.size(), limits::labels));
  for (const auto& [key, value] : spec.labels) {
    TRY(check_name("labels", key));
    TRY(check_name("labels." + key, value));
  }
  TRY(check_program(spec));
  TRY(check_arguments(spec));
  TRY(check_resources(spec));
  TRY(check_secret_fields(spec));
  TRY(check_slurm_options(spec));
  TRY(check_containers(spec));
  TRY(check_volumes(spec));
  TRY(check_probes(spec));
  TRY(check_can_sweep(spec));
  TRY(check_serving(spec));
  TRY(check_connections(spec));
  TRY(check_data_sources(spec));
  TRY(check_outputs(spec));
  if (spec.notify && !spec.notify->email.empty()) {
    TRY(check_mail_address("notify.email", spec.notify->email));
  }
  TRY(check_count("inputs", spec.inputs.size(), limits::inputs));
  TRY(check_count("dependsOn", spec.depends_on.size(), limits::dependencies));
  for (std::size_t i = 0; i < spec.depends_on.size(); ++i) {
    if (spec.depends_on[i].delay && spec.depends_on[i].outcome != Outcome::start) {
      return fail_field(formatted("dependsOn[{}].delay", i),
                        "a delay counts from the other's start",
                        "make the outcome start, or leave the delay out");
    }
    if (!spec.depends_on[i].workload.empty()) continue;
    return fail_field(formatted("dependsOn[{}]", i), "it names no workload",
                      "write it as {workload: 41, outcome: success}");
  }
  if (!spec.inputs.empty() && !spec.work_dir.empty()) {
    return fail_field("inputs", "a workload with inputs gets a directory of its own",
                      "remove workDir, or put the files there yourself");
  }
  return {};
}

Value Codec<Command>::write(const Command& source) {
  return source.arguments.empty() ? Value::of(source.text) : to_value(source.arguments);
}

Result<> Codec<Command>::read(const Value& value, Command& target, const Place& place) {
  if (value.kind == Value::Kind::list) {
    return Codec<decltype(target.arguments)>::read(value, target.arguments, place);
  }
  return Codec<std::string>::read(value, target.text, place);
}

Value Codec<Command>::schema(Value& definitions) {
  Value choices = Value::list();
  choices.items = {schema_of_type("string"), Codec<std::vector<std::string>>::schema(definitions)};
  return Value::map().add("anyOf", std::move(choices));
}

}  // namespace drover
