#include "base/kubernetes_quantity.h"

#include <gtest/gtest.h>

namespace drover {
namespace {

TEST(KubernetesQuantity, ReadsEveryFormAndRoundsUp) {
  for (const char* text : {"128974848", "123Mi", "128974848000m", "1.28974848e8", "+128974.848k"}) {
    EXPECT_EQ(parse_kubernetes_quantity(text), 128'974'848) << text;
  }
  EXPECT_EQ(parse_kubernetes_quantity("1E"), 1'000'000'000'000'000'000);
  EXPECT_EQ(parse_kubernetes_quantity("1E+3"), 1000);
  EXPECT_EQ(parse_kubernetes_quantity("1.5Gi"), 3LL << 29);
  EXPECT_EQ(parse_kubernetes_quantity(".25", 1000), 250);
  EXPECT_EQ(parse_kubernetes_quantity("100n", 1000), 1);
  EXPECT_EQ(parse_kubernetes_quantity("25e-2", 1000), 250);
}

TEST(KubernetesQuantity, RefusesWhatKubernetesDoesAndWhatIsTooLarge) {
  for (const char* text :
       {"", ".", "Gi", "1K", "1GB", "1 Gi", "-1", "1.2.3", "1e", "8Ei", "1e99"}) {
    EXPECT_EQ(parse_kubernetes_quantity(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace drover
