#include "api/subject.h"

#include "base/text.h"
#include "model/serving.h"

namespace drover::api {
namespace {

Failure not_found(std::string_view reference) {
  return fail(ErrorCode::NotFound, formatted("there is no workload {}", quote(reference)),
              "`drover list` shows the workloads, and `drover list --deleted` the deleted ones");
}

Result<std::optional<Subject>> by_number(store::Database& database, std::string_view reference,
                                         const store::Scope& scope) {
  const auto parts = split(reference, '_');
  const auto id = parse_integer(parts[0]);
  const auto index = parse_integer(parts.back());
  if (!id || !index || parts.size() > 2) return std::nullopt;
  std::optional<Workload> workload = TRY(store::find_holder_of_id(database, *id));
  if (!workload || !scope.has(*workload)) return std::nullopt;

  if (parts.size() == 1) {
    // As under Slurm, an array's own id means all of it, although one run has that id too.
    const auto position = *id == workload->id ? std::nullopt : workload->run_ids().position_of(*id);
    return Subject{std::move(*workload), position};
  }
  if (*id != workload->id) return std::nullopt;
  const auto position = workload->array ? workload->array->position_of(*index) : std::nullopt;
  if (position) return Subject{std::move(*workload), position};
  if (has_replicas(*workload)) {
    return fail(ErrorCode::NotFound, formatted("workload {} has no replica {}", *id, *index),
                formatted("`drover get {}` shows those that it has", *id));
  }
  return fail(
      ErrorCode::NotFound, formatted("workload {} has no run {}", *id, *index),
      workload->array ? "its runs are " + quote(workload->array->text()) : "it is not an array");
}

/// "beam_7" is run 7 of the one workload that is named beam.
Result<std::optional<Subject>> by_name_and_index(store::Database& database,
                                                 const std::string& reference,
                                                 const store::Scope& scope) {
  const auto mark = reference.rfind('_');
  if (mark == std::string::npos || mark == 0) return std::nullopt;
  const auto ids = TRY(store::find_by_name(database, reference.substr(0, mark), scope));
  if (ids.size() != 1) return std::nullopt;
  return by_number(database, std::to_string(ids[0]) + reference.substr(mark), scope);
}

}  // namespace

std::string Subject::reference() const {
  if (!position) return std::to_string(workload.id);
  return formatted("{}_{}", workload.id, workload.array->index_at(*position));
}

Result<std::int64_t> Subject::single_position(std::string_view purpose) const {
  if (has_replicas(workload)) return position.value_or(first_replica(workload));
  if (position || !workload.array) return position.value_or(0);
  return fail(ErrorCode::Invalid,
              formatted("workload {} is {}, and each run has {} of its own", workload.id,
                        workload.sweep ? "a sweep" : "an array", purpose),
              formatted("name one run, such as {}_{}", workload.id, workload.array->index_at(0)));
}

Result<Subject> find_subject(store::Database& database, const std::string& reference,
                             const store::Scope& scope) {
  if (auto subject = TRY(by_number(database, reference, scope))) return std::move(*subject);
  const auto ids = TRY(store::find_by_name(database, reference, scope));
  if (ids.empty()) {
    if (auto run = TRY(by_name_and_index(database, reference, scope))) return std::move(*run);
    Failure failure = not_found(reference);
    const auto close = nearest(reference, TRY(store::recent_names(database, scope)));
    if (close && !parse_integer(reference)) {
      failure.value().hint =
          formatted("did you mean {}? `drover list --deleted` shows the deleted ones", *close);
    }
    return failure;
  }
  if (ids.size() == 1) return load_subject(database, {ids[0]});
  std::vector<std::string> numbers;
  numbers.reserve(ids.size());
  for (const std::int64_t id : ids) numbers.push_back(std::to_string(id));
  return fail(
      ErrorCode::Conflict,
      formatted("several live workloads are named {}: {}", quote(reference), join(numbers, ", ")),
      "give an id");
}

Result<Subject> load_subject(store::Database& database, Target target) {
  std::optional<Workload> workload = TRY(store::find_workload(database, target.workload));
  if (!workload) return not_found(std::to_string(target.workload));
  return Subject{std::move(*workload), target.position};
}

Result<bool> has_come_to_rest(store::Database& database, Target target) {
  const Subject subject = TRY(load_subject(database, target));
  Phase phase = subject.workload.phase;
  if (target.position) {
    phase = TRY(store::current_run(database, subject.workload, *target.position)).phase;
  }
  return has_ended(phase) || phase == Phase::Debugging;
}

}  // namespace drover::api
