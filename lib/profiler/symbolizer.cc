#include "symbolizer.h"

#include <array>
#include <cerrno>
#include <charconv>
#include <list>
#include <string>

#include "elf_file.h"
#include "modules.h"
#include "readable_name.h"
#include "source_index.h"

namespace observatory::detail {
namespace {

constexpr std::size_t max_open_modules = 64;

std::string module_and_offset(const Module& module, std::uint32_t address) {
  const std::string_view path = module.path[0] == '\0' ? program_invocation_short_name : module.path.data();
  std::array<char, 8> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), address, 16).ptr;
  return std::string(path.substr(path.rfind('/') + 1)).append("+0x").append(digits.begin(), end);
}

ElfFile open_module(const Module& module) {
  // The kernel lets nobody write to a running executable, and this name still leads to one that has been replaced.
  if (module.path[0] == '\0') return {"/proc/thread-self/exe", ElfFile::Access::map, module.build_id()};
  return {module.path.data(), ElfFile::Access::read, module.build_id()};
}

class ModuleSymbols {
 public:
  explicit ModuleSymbols(std::uint32_t number)
      : number_(number),
        file_(open_module(module())),
        debug_file_(file_.debug_information() != nullptr ? "" : ElfFile::debug_path_of(module().build_id()),
                    ElfFile::Access::map, module().build_id()),
        sources_((file_.debug_information() != nullptr ? file_ : debug_file_).debug_information()) {}

  [[nodiscard]] std::uint32_t number() const noexcept { return number_; }

  std::vector<SourceFunction> functions_at(CodePlace place) {
    const char* symbol = file_.symbol_at(place.address);
    if (symbol == nullptr) symbol = debug_file_.symbol_at(place.address);
    std::vector<SourceFunction> functions = sources_.functions_at(place.address, symbol);
    if (functions.empty()) functions.push_back({readable_name(symbol == nullptr ? "" : symbol, "")});
    for (SourceFunction& function : functions) {
      if (function.name.empty()) function.name = module_and_offset(module(), place.function);
    }
    return functions;
  }

 private:
  [[nodiscard]] const Module& module() const noexcept { return module_by_number(number_); }

  std::uint32_t number_;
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
