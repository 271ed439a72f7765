#pragma once

#include <gmock/gmock.h>

#include "../report/sample.h"

namespace observatory {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

inline std::string dump_of(const Snapshot& snapshot) { return text_of(snapshot, {Format::json}); }

/// What a dump holds, which must be readable.
inline Snapshot snapshot_in(std::string_view dump) {
  DumpResult result = read_dump(dump);
  EXPECT_TRUE(result) << result.error;
  return std::move(result.snapshot);
}

}  // namespace observatory
