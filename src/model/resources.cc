#include "model/resources.h"

namespace drover {

Resources& Resources::operator+=(const Resources& other) {
  gpus += other.gpus;
  cpus += other.cpus;
  memory += other.memory;
  return *this;
}

Resources& Resources::operator-=(const Resources& other) {
  gpus -= other.gpus;
  cpus -= other.cpus;
  memory -= other.memory;
  return *this;
}

std::string amount_of(Milli amount, std::string_view noun) {
  return formatted("{} {}{}", format_milli(amount), noun, amount == whole(1) ? "" : "s");
}

}  // namespace drover
