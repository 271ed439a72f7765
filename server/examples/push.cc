// A short job that pushes its metrics to a Pushgateway as it ends:
//
//   push-example http://127.0.0.1:9091/metrics/job/primes
//
// It calls libcurl itself, because prometheus-cpp 1.0's Gateway has no timeout and would wait for ever on a silent
// gateway.
#include <curl/curl.h>
#include <observatory/observatory.h>
#include <observatory/prometheus.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

namespace {

/// The gateway overwrites these two labels, and then refuses the whole push if that makes two series alike.
void rename_reserved_labels(prometheus::ClientMetric& series) {
  for (auto& label : series.label) {
    if (label.name != "job" && label.name != "instance") continue;
    std::string name = label.name;
    const auto has_the_name = [&name](const auto& other) { return other.name == name; };
    while (std::any_of(series.label.begin(), series.label.end(), has_the_name)) name.insert(0, "exported_");
    label.name = name;
  }
}

std::size_t keep_reply(char* bytes, std::size_t /*one*/, std::size_t count, void* reply) {
  constexpr std::size_t longest = 1000;
  auto& kept = *static_cast<std::string*>(reply);
  kept.append(bytes, std::min(count, longest - kept.size()));
  return count;
}

/// Replaces the metrics of the group that `url` names. Gives the reason if that fails, within three seconds.
std::string push(const char* url) {
  const auto collectable = observatory::make_collectable();
  if (!collectable) return "out of memory";
  std::vector<prometheus::MetricFamily> families = collectable->Collect();
  for (auto& family : families) {
    for (auto& series : family.metric) rename_reserved_labels(series);
  }
  const std::string body = prometheus::TextSerializer().Serialize(families);

  CURL* curl = curl_easy_init();
  if (curl == nullptr) return "libcurl did not start";
  curl_slist* headers = curl_slist_append(nullptr, "Content-Type: text/plain; version=0.0.4");
  std::string reason(CURL_ERROR_SIZE, '\0');
  std::string reply;
  curl_easy_setopt(curl, CURLOPT_URL, url);
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, "PUT");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, 3000L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason.data());
#if LIBCURL_VERSION_NUM >= 0x075700
  curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);  // Or the timeout waits for a silent name server.
#endif
  const CURLcode result = curl_easy_perform(curl);
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_cleanup(curl);
  curl_slist_free_all(headers);
  if (result != CURLE_OK) return reason[0] != '\0' ? reason.c_str() : curl_easy_strerror(result);
  if (status / 100 == 2) return "";
  return "the gateway answered " + std::to_string(status) + ": " + reply.substr(0, reply.find_last_not_of("\r\n") + 1);
}

void count_primes(std::size_t below) {
  OBS_PHASE("sieve");
  std::vector<bool> composite(below);
  for (std::size_t n = 2; n < below; ++n) {
    if (composite[n]) continue;
    OBS_COUNT("primes");
    for (std::size_t multiple = 2 * n; multiple < below; multiple += n) composite[multiple] = true;
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("Usage: push-example http://HOST:PORT/metrics/job/NAME\n", stderr);
    return 2;
  }
  count_primes(100000);
  // The job's work is done, so a failed push does not change its exit status.
  if (const std::string reason = push(argv[1]); !reason.empty()) {
    std::fprintf(stderr, "push-example: the metrics were not pushed: %s\n", reason.c_str());
  }
  return 0;
}
