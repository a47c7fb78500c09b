#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/sbatch/option_table.h"

namespace drover::formats::sbatch {

/// One use of an option.
struct Option {
  const OptionKind* kind = nullptr;
  std::string value;
  int line = 0;  ///< In the script; 0 if it came from elsewhere.

  /// `error` as said of this option: "--time: ...", at its line and with "--time" as its field.
  [[nodiscard]] Error blame(Error error) const;
};

/// A long option that is not Slurm's, and may be that of a site's plugin.
struct UnknownOption {
  std::string word;
  Error refusal;  ///< For a pool that is not Slurm's.
};

/// A value, and the option that gave it.
template <class T>
struct Given {
  T value;
  const Option* option = nullptr;
};

/// Options from the weakest to the strongest: a script's, then the environment's, then flags.
class Options {
 public:
  /// If `has_slurm_pool` says so when an unknown option is met, that is kept and is no error.
  void allow_for_slurm(std::function<bool()> has_slurm_pool) {
    has_slurm_pool_ = std::move(has_slurm_pool);
  }
  [[nodiscard]] bool may_go_to_slurm() const { return has_slurm_pool_ && has_slurm_pool_(); }

  /// Adds the options that `words` begins with, read as getopt_long would. Returns the rest.
  Result<std::span<const std::string>> parse(std::span<const std::string> words, int line);

  /// Adds the option of that long name.
  Result<> add(std::string_view name, std::string value, int line);
  void append(const Options& stronger);

  [[nodiscard]] const std::vector<Option>& all() const { return all_; }
  [[nodiscard]] const std::vector<UnknownOption>& unknown() const { return unknown_; }

  /// The use that counts, or null.
  [[nodiscard]] const Option* last(std::string_view name) const;

  /// The value that counts. As under Slurm, those that it overrides must be valid too.
  template <class T>
  Result<std::optional<Given<T>>> read(std::string_view name,
                                       Result<T> (*parse_value)(std::string_view)) const {
    std::optional<Given<T>> given;
    for (const Option& option : all_) {
      if (option.kind->name != name) continue;
      Result<T> value = parse_value(option.value);
      if (!value) return fail(option.blame(std::move(value.error())));
      given = Given<T>{std::move(*value), &option};
    }
    return given;
  }

 private:
  using Words = std::span<const std::string>;
  Result<> parse_long(std::string_view word, Words& rest, int line);
  void add_unknown(std::string_view word, Error refusal, Words& rest, int line);
  Result<> parse_letters(std::string_view letters, Words& rest, int line);
  Result<> add_with_next_word(const OptionKind* kind, Words& rest, int line);

  std::vector<Option> all_;
  std::vector<UnknownOption> unknown_;
  std::function<bool()> has_slurm_pool_;
};

}  // namespace drover::formats::sbatch
