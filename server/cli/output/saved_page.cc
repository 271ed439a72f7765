#include "output/saved_page.h"

#include <stdexcept>

#include "format/json_writer.h"
#include "routes/page.h"

namespace observatory::cli {
namespace {

constexpr std::string_view asset_route = "stats/internal/assets/";

std::string embedded(const std::string& path) {
  const auto content = server_detail::page_file(path);
  if (!content) throw std::logic_error("The page has no file " + path + '.');
  return std::string(*content);
}

std::string inline_styles(std::string_view links) {
  std::string styles = "<style>";
  for (std::size_t at = links.find(asset_route); at != std::string_view::npos; at = links.find(asset_route, at)) {
    at += asset_route.size();
    const std::string path(links.substr(at, links.find('"', at) - at));
    if (path.ends_with(".css")) styles += embedded(path);
  }
  return styles + "</style>\n";
}

std::string with_processes(std::string_view dump, const ProcessList& processes) {
  detail::ZoneText text;
  text << dump.substr(0, dump.rfind('}')) << R"(,"processes":)";
  detail::JsonWriter json(text);
  processes.write(json);
  text << '}';
  Zone zone;
  return std::string(text.give_to(zone));
}

/// The shape `Saved` of web/types/frame.d.ts. Without a `<`, no text in it can end the element.
std::string saved_state(std::string_view name, std::string_view dump) {
  detail::ZoneText text;
  detail::JsonWriter json(text);
  json.open('{');
  json.field("name", name);
  json.field("hash", "#");
  json.key("scene");
  json.open('{');
  json.field("dump", "");
  json.field("later", dump);
  json.close('}');
  for (const char* empty : {"trends", "tabs"}) {
    json.key(empty);
    json.open('{');
    json.close('}');
  }
  json.close('}');
  Zone zone;
  std::string element = R"(<script type="application/json" id="saved">)";
  for (const char c : text.give_to(zone)) element += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return element + "</script>\n";
}

}  // namespace

std::string saved_page(std::string_view name, std::string_view dump, const ProcessList& processes) {
  constexpr std::string_view script_end = "</script>\n";
  std::string page = embedded("index.html");
  const std::size_t first = page.find("<link rel=\"stylesheet\"");
  const std::size_t size = page.rfind(script_end) + script_end.size() - first;
  return page.replace(first, size,
                      inline_styles(page.substr(first, size)) + saved_state(name, with_processes(dump, processes)) +
                          "<script type=\"module\">" + embedded("main.js") + "</script>\n");
}

}  // namespace observatory::cli
