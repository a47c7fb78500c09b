#include "sweep/sampling.h"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/random/sobol.hpp>
#include <utility>
#include <vector>

#include "model/limits.h"

namespace drover::sweep {
namespace {

using Bits = std::uint64_t;

/// Keeps apart what one key is used for.
enum Use : Bits { drawing = 1, shuffling = 2, scrambling = 3 };

constexpr unsigned sample_bits = 20;
static_assert(limits::array_length <= 1U << sample_bits);

/// The output function of SplitMix64.
Bits mix(Bits bits) {
  bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27U) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31U;
}

Bits hash(Bits key, Bits counter) {
  return mix(key ^ mix((counter + 1) * 0x9e3779b97f4a7c15U));
}

/// A Feistel network shuffles a power of four, and is applied until the place is under `size`.
Bits permute(Bits key, Bits place, Bits size) {
  const unsigned half = std::max(4U, (static_cast<unsigned>(std::bit_width(size - 1)) + 1) / 2);
  const Bits mask = (Bits{1} << half) - 1;
  do {
    Bits left = place >> half;
    Bits right = place & mask;
    for (Bits round = 0; round < 8; ++round) {
      left = std::exchange(right, left ^ (hash(key, round << 32U | right) & mask));
    }
    place = left << half | right;
  } while (place >= size);
  return place;
}

using Directions = std::array<std::uint32_t, sample_bits>;

/// Joe and Kuo's direction numbers: the points whose Gray code has a single bit.
std::vector<Directions> all_directions() {
  std::vector<Directions> all(2 * limits::sweep_parameters);
  boost::random::sobol_engine<std::uint32_t, 32> engine(all.size());
  for (unsigned bit = 0; bit < sample_bits; ++bit) {
    engine.seed((2U << bit) - 2);  // Boost leaves out point 0.
    for (Directions& dimension : all) dimension[bit] = engine();
  }
  return all;
}

}  // namespace

Stream::Stream(std::int64_t seed, std::string_view name) : key_(hash(0, static_cast<Bits>(seed))) {
  for (const char letter : name) key_ = hash(key_, static_cast<unsigned char>(letter));
}

double Stream::random(std::int64_t sample) const {
  const Bits bits = hash(hash(key_, drawing), static_cast<Bits>(sample));
  return (static_cast<double>(bits >> 12U) + 0.5) * 0x1p-52;
}

double Stream::stratified(std::int64_t sample, std::int64_t first, std::int64_t size) const {
  const Bits interval = permute(hash(hash(key_, shuffling), static_cast<Bits>(first)),
                                static_cast<Bits>(sample - first), static_cast<Bits>(size));
  const Bits within = hash(hash(key_, drawing), static_cast<Bits>(sample)) >> 32U;
  return (static_cast<double>(interval << 32U | within) + 0.5) * 0x1p-32 /
         static_cast<double>(size);
}

double Stream::sobol(std::int64_t sample, std::size_t dimension) const {
  static const std::vector<Directions> directions = all_directions();
  const Bits gray = static_cast<Bits>(sample) ^ static_cast<Bits>(sample) >> 1U;
  Bits point = 0;
  for (unsigned bit = 0; bit < sample_bits; ++bit) {
    if ((gray >> bit & 1U) != 0) point ^= directions[dimension][bit];
  }
  // Each binary digit is flipped or not by a coin of its own for the digits before it.
  const Bits key = hash(hash(key_, scrambling), dimension);
  Bits flips = 0;
  for (unsigned digit = 0; digit < 32; ++digit) {
    flips = flips << 1U | hash(key, (point | Bits{1} << 32U) >> (32 - digit)) >> 63U;
  }
  return (static_cast<double>(point ^ flips) + 0.5) * 0x1p-32;
}

}  // namespace drover::sweep
