#pragma once

// The YAML files of this folder, as the program carries them. Each begins with its own format.

#include <array>
#include <string_view>

namespace drover::reference {

struct DataFile {
  std::string_view name;
  std::string_view text;
};

std::array<DataFile, 3> field_files();
DataFile route_file();
DataFile variable_file();

}  // namespace drover::reference
