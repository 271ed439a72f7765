#include "symbolizer.h"

#include <array>
#include <charconv>
#include <list>
#include <string>

#include "debug_search.h"
#include "elf_file.h"
#include "modules.h"
#include "platform/this_process.h"
#include "readable_name.h"
#include "source_index.h"
#include "stack_walk.h"
#include "symbol_table.h"

namespace observatory::detail {
namespace {

constexpr std::size_t max_open_modules = 64;

std::string module_and_offset(const Module& module, CodePlace place) {
  const std::uint32_t address = place.function != 0 ? place.function : place.address;
  const std::string_view path = module.path[0] == '\0' ? program_name() : module.path.data();
  std::array<char, 8> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), address, 16).ptr;
  return std::string(path.substr(path.rfind('/') + 1)).append("+0x").append(digits.begin(), end);
}

class ModuleSymbols {
 public:
  explicit ModuleSymbols(std::uint32_t number)
      : number_(number),
        file_(open_file()),
        debug_file_(open_debug_file()),
        sources_(file_.debug_information() != nullptr ? file_ : debug_file_) {}

  [[nodiscard]] std::uint32_t number() const noexcept { return number_; }

  std::vector<SourceFunction> functions_at(CodePlace place) {
    const char* symbol = symbols_.symbol_at(place);
    std::vector<SourceFunction> functions = sources_.functions_at(place.address, symbol);
    // The vDSO has symbols only for its entry points, and no file in which to look an offset up.
    if (functions.empty() && (symbol != nullptr || module().image.empty())) {
      functions.push_back({readable_name(symbol == nullptr ? "" : symbol, "")});
    }
    for (SourceFunction& function : functions) {
      if (function.name.empty()) function.name = module_and_offset(module(), place);
    }
    return functions;
  }

 private:
  [[nodiscard]] const Module& module() const noexcept { return module_by_number(number_); }

  ElfFile open_file() {
    if (!module().image.empty()) return {module().image, &symbols_};
    // The kernel lets nobody write to a running executable, and this name still leads to one that has been replaced.
    const char* executable = module().path[0] == '\0' ? "/proc/thread-self/exe" : "";
    for (const char* path : {executable, module().file.data(), module().path.data()}) {
      path_ = path;
      ElfFile file(path_, path == executable ? ElfFile::Access::map : ElfFile::Access::read, module().build_id(),
                   &symbols_);
      if (!file.is_empty()) return file;
    }
    return {};
  }

  ElfFile open_debug_file() {
    if (file_.debug_information() != nullptr) return {};
    const std::string_view build_id = module().build_id();
    // Every process has the C library, and would spend 50 ms on inflating its debug information.
    ElfFile installed(debug_path_of(build_id), ElfFile::Access::map, build_id, &symbols_,
                      !is_standard_library(number_));
    if (!installed.is_empty()) return installed;
    // A build ID tells the right file without reading all of it.
    const DebugLink link{file_.debug_link().name, build_id.empty() ? file_.debug_link().checksum : 0};
    for (const std::string& path : find_linked_files(path_, link)) {
      ElfFile linked(path, ElfFile::access_for(path), build_id, &symbols_);
      if (!linked.is_empty()) return linked;
    }
    return {};
  }

  std::uint32_t number_;
  std::string path_;
  SymbolTable symbols_;
  ElfFile file_;
  ElfFile debug_file_;
  SourceIndex sources_;
};

class FileSymbolizer final : public Symbolizer {
 public:
  std::vector<SourceFunction> functions_at(CodePlace place) override {
    if (place.module == 0) return {{"(unknown code)"}};
    const auto known = std::ranges::find(open_, place.module, &ModuleSymbols::number);
    if (known == open_.end()) {
      open_.emplace_front(place.module);
      if (open_.size() > max_open_modules) open_.pop_back();
    } else {
      open_.splice(open_.begin(), open_, known);
    }
    // If memory runs out, libdw is left in the middle of a change, so the module is closed.
    std::list<ModuleSymbols> in_use;
    in_use.splice(in_use.begin(), open_, open_.begin());
    std::vector<SourceFunction> functions = in_use.front().functions_at(place);
    open_.splice(open_.begin(), in_use);
    return functions;
  }

 private:
  std::list<ModuleSymbols> open_;  // The last used first.
};

}  // namespace

std::unique_ptr<Symbolizer> make_file_symbolizer() { return std::make_unique<FileSymbolizer>(); }

}  // namespace observatory::detail
