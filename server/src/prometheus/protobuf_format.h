// Prometheus' protobuf format, which is the only one that has native histograms.
#pragma once

#include <string>
#include <string_view>

#include "prometheus/exported_family.h"

namespace observatory::server_detail {

inline constexpr std::string_view protobuf_type =
    "application/vnd.google.protobuf; proto=io.prometheus.client.MetricFamily; encoding=delimited";

/// Whether a request's Accept header lists that format, and nothing with a greater weight.
bool prefers_protobuf(std::string_view accept);

/// Takes the same families as TextFormat. Threads: one.
class ProtobufFormat {
 public:
  void add(const ExportedFamily& batch, bool first);
  [[nodiscard]] std::string finish() &&;

 private:
  void end_family();

  std::string body_;
  std::string family_;  ///< Held until it is whole, since its length comes first.
};

}  // namespace observatory::server_detail
