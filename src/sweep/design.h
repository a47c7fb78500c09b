#pragma once

// A sweep's runs, as a pure function of its spec: the same on every machine and in every release.
// All but `check` need a spec that has passed `check`.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/spec.h"

namespace drover::sweep {

/// What `validate` leaves out, since it takes sampling or rendering to find. It passes a spec
/// that has no sweep. Its warnings are for whoever submits.
Result<std::vector<std::string>> check(const WorkloadSpec& spec);

/// Runs count from 1 to this. The nominal run, 0, is not among them.
std::int64_t run_count(const SweepSpec& sweep);

/// The indexes of all runs, the nominal one included, with `parallel` as their limit.
Array array_of(const SweepSpec& sweep);

/// Whether its values depend on `seed`. One that is not given counts as 0.
bool is_random(const SweepSpec& sweep);

/// Adds to `samples`, so that no earlier run changes. Refuses a grid or a table.
Result<> add_samples(SweepSpec& sweep, std::int64_t more);

/// A table's columns, and then the parameters.
std::vector<std::string> parameter_names(const SweepSpec& sweep);

/// In the order of `parameter_names`. A drawn value takes up to some microseconds.
std::vector<std::string> values_of(const SweepSpec& sweep, std::int64_t run);

/// The same, by name.
Environment variables_of(const SweepSpec& sweep, std::int64_t run);

struct RenderedFile {
  std::string path;     ///< In the run's directory. It is relative, and has no "..".
  std::string content;  ///< Any bytes.
  bool executable = false;
};

std::vector<RenderedFile> files_of(const SweepSpec& sweep, std::int64_t run);

/// How `saltelli` lays out its runs. Each sample is a block: a point A, a point B, and for each
/// factor A with that factor's value from B.
struct SaltelliLayout {
  std::int64_t samples = 0;
  std::vector<std::size_t> factors;  ///< The parameters that vary, as places in `parameter_names`.

  [[nodiscard]] std::int64_t block() const { return static_cast<std::int64_t>(factors.size()) + 2; }

  // Runs' indexes. `sample` counts from 0, and `factor` is a place in `factors`.
  [[nodiscard]] std::int64_t a(std::int64_t sample) const { return 1 + sample * block(); }
  [[nodiscard]] std::int64_t b(std::int64_t sample) const { return a(sample) + 1; }
  [[nodiscard]] std::int64_t ab(std::int64_t sample, std::size_t factor) const {
    return a(sample) + 2 + static_cast<std::int64_t>(factor);
  }
};

/// Nothing for any other method.
std::optional<SaltelliLayout> saltelli_layout(const SweepSpec& sweep);

}  // namespace drover::sweep
