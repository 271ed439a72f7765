#include "output/saved_page.h"

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <vector>

#include "format/json_writer.h"
#include "format/printable.h"
#include "routes/page.h"

namespace observatory::cli {
namespace {

constexpr std::string_view asset_route = "stats/internal/assets/";
constexpr std::string_view module_prefix = "observatory/";

std::string embedded(const std::string& path) {
  const auto content = server_detail::page_file(path);
  if (!content) throw std::logic_error("The page has no file " + path + '.');
  return std::string(*content);
}

/// Replaces the path in each `from './x.js'` and `import('./x.js')` by its name in the import map, and lists it.
std::string with_mapped_imports(const std::string& path, std::vector<std::string>& imported) {
  std::string text = embedded(path);
  for (const std::string_view start : {"from '.", "import('."}) {
    for (std::size_t at = text.find(start); at != std::string::npos; at = text.find(start, at)) {
      at += start.size() - 1;
      const std::size_t size = text.find('\'', at) - at;
      imported.push_back((std::filesystem::path(path).parent_path() / text.substr(at, size)).lexically_normal());
      text.replace(at, size, std::string(module_prefix) + imported.back());
    }
  }
  return text;
}

/// Without a `<`, no text in it can end the element.
template <class Write>
std::string json_script(std::string_view attributes, Write write) {
  detail::ZoneText text;
  detail::JsonWriter json(text);
  json.open('{');
  write(json);
  json.close('}');
  Zone zone;
  std::string element = "<script " + std::string(attributes) + '>';
  for (const char c : text.give_to(zone)) element += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return element + "</script>\n";
}

void write_import_map(detail::JsonWriter& json) {
  json.key("imports");
  json.open('{');
  std::vector<std::string> paths{"main.js"};
  for (std::size_t next = 0; next < paths.size(); ++next) {
    const std::string path = paths[next];
    if (std::ranges::find(paths, path) - paths.begin() != static_cast<std::ptrdiff_t>(next)) continue;
    const std::string text = detail::percent_escaped(with_mapped_imports(path, paths), "%#?");
    json.entry(std::string(module_prefix) + path, "data:text/javascript;charset=utf-8," + text);
  }
  json.close('}');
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

/// The shape `Saved` of web/types/frame.d.ts.
void write_saved_state(detail::JsonWriter& json, std::string_view name, std::string_view caption,
                       std::string_view dump) {
  json.field("name", name);
  json.field("hash", "#");
  json.key("scene");
  json.open('{');
  json.field("dump", "");
  json.field("later", dump);
  json.field("caption", caption);
  json.field("holds", caption);
  json.close('}');
  for (const char* empty : {"trends", "tabs"}) {
    json.key(empty);
    json.open('{');
    json.close('}');
  }
}

}  // namespace

std::string saved_page(std::string_view name, std::string_view caption, std::string_view dump) {
  constexpr std::string_view script_end = "</script>\n";
  std::string page = embedded("index.html");
  const std::size_t first = page.find("<link rel=\"stylesheet\"");
  const std::size_t size = page.rfind(script_end) + script_end.size() - first;
  const auto write_state = [&](detail::JsonWriter& json) { write_saved_state(json, name, caption, dump); };
  return page.replace(first, size,
                      inline_styles(page.substr(first, size)) + json_script("type=\"importmap\"", write_import_map) +
                          json_script(R"(type="application/json" id="saved")", write_state) +
                          "<script type=\"module\">import '" + std::string(module_prefix) + "main.js';</script>\n");
}

}  // namespace observatory::cli
