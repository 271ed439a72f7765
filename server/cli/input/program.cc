#include "input/program.h"

#include "format/quantity.h"
#include "input/dump_file.h"
#include "terminal/messages.h"

namespace observatory::cli {

Snapshot read_program(const Source& source, const ReadOptions& options, Fields fields) {
  const double seconds = std::chrono::duration<double>(options.window).count();
  if (seconds != 0) fields.emplace("seconds", detail::exact_number(seconds));
  if (options.profile) fields.emplace("profile", "all");
  if (options.trace) fields.emplace("trace", "1");
  const HttpReply reply = call_server(source, {.route = "/stats.json",
                                               .fields = std::move(fields),
                                               .token_variable = "OBSERVATORY_TOKEN",
                                               .timeout = options.timeout,
                                               .expected_wait = options.window,
                                               .headers = options.headers});
  if (reply.status != 200) throw Failure(source.name, "For /stats.json it answered " + reply.summary());
  return parse_dump(source.name, reply.body);
}

}  // namespace observatory::cli
