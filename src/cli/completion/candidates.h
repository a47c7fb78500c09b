#pragma once

// What may come next on a command line. It knows no shell.

#include "cli/help.h"

namespace drover::cli::completion {

struct Candidate {
  std::string word;
  std::string description;
};

using Candidates = std::vector<Candidate>;

struct Offer {
  /// `stems` are words that go on, so no space follows them. `files` are left to the shell.
  enum class Kind { words, stems, files };

  Kind kind = Kind::words;
  Candidates candidates;  ///< Each is the whole of the last word, and printable.
};

/// `words` follow the program's name and have no quotes left. The last is the one being typed.
Offer offer_for(const std::vector<Section>& sections, std::vector<std::string> words);

}  // namespace drover::cli::completion
