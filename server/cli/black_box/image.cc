#include "black_box/image.h"

#include <array>
#include <cstring>
#include <utility>

#include "base/utf8.h"

namespace observatory::cli {
namespace {

// Each word is read once in a pass, but for the few that are read again to see that nothing has changed.
constexpr std::size_t reads_per_word = 8;
// Each pass after the first copies only what has changed, and so is short.
constexpr int max_passes = 1000;

}  // namespace

void box_is_damaged(std::string_view how) { throw BadBox("The black box is damaged: " + std::string(how) + '.'); }

double checked_amount(std::uint64_t bits) {
  const auto amount = std::bit_cast<double>(bits);
  if (!(amount >= 0 && amount < 0x1p128)) box_is_damaged("a sum is negative or out of range");
  return amount;
}

BoxImage::BoxImage(std::string_view bytes) : bytes_(bytes) {
  if (bytes.empty()) throw BadBox("The file is empty, so it is no black box.");
  if (!box::magic.starts_with(bytes.substr(0, box::magic.size()))) throw BadBox("This is not a black box.");
  if (bytes.size() < sizeof(box::Header)) throw BadBox("The black box is truncated, inside its header.");
  if (header().version > box::version) {
    throw BadBox("The black box is of a newer version, " + std::to_string(header().version) +
                 ", and this Observatory reads up to " + std::to_string(box::version) + ". Use a newer Observatory.");
  }
  if (header().file_bytes > bytes.size()) {
    throw BadBox("The black box is truncated: it has " + std::to_string(bytes.size()) + " of " +
                 std::to_string(header().file_bytes) + " bytes. Copy the whole file.");
  }
  if (header().version == 0 || header().state > box::exited) box_is_damaged("its header is not valid");
  base_ = header().address;
  start_pass();
}

void BoxImage::start_pass() {
  used_bytes_ = header().used_bytes;
  if (const std::uint64_t error = header().failure) {
    throw OverfullBox("The black box is incomplete: while its process ran, " +
                      std::string(box::failure_text(static_cast<int>(error))) + '.');
  }
  if (used_bytes_ > bytes_.size()) box_is_damaged("its header is not valid");
  words_left_ = used_bytes_ / 8 * reads_per_word;
}

std::uint64_t BoxImage::load(std::uint64_t address, std::size_t end) const {
  const std::uint64_t offset = address - base_;
  if (offset % 8 != 0 || offset >= end / 8 * 8) box_is_damaged("a pointer leads out of its records");
  return __atomic_load_n(reinterpret_cast<const std::uint64_t*>(bytes_.data() + offset), __ATOMIC_ACQUIRE);
}

std::uint64_t BoxImage::word(std::uint64_t address) {
  if (words_left_ == 0) box_is_damaged("a list has no end");
  --words_left_;
  if (address - base_ >= used_bytes_ && header().used_bytes != used_bytes_) start_pass();
  return load(address, used_bytes_);
}

std::string BoxImage::bytes(std::uint64_t address, std::uint64_t size) {
  std::string copy;
  while (copy.size() < size) {
    const std::uint64_t next = word(address + copy.size());
    copy.append(reinterpret_cast<const char*>(&next), sizeof next);
  }
  copy.resize(size);
  return copy;
}

std::uint64_t NoteFields::word() {
  std::uint64_t value = 0;
  if (rest_.size() < sizeof value) box_is_damaged("a note lacks a field");
  std::memcpy(&value, rest_.data(), sizeof value);
  rest_.remove_prefix(sizeof value);
  return value;
}

double NoteFields::amount() { return checked_amount(word()); }

std::string_view NoteFields::raw_text() {
  const std::uint64_t size = word();
  if (size > rest_.size() / 8 * 8) box_is_damaged("a text is longer than its note");
  return std::exchange(rest_, rest_.substr((size + 7) / 8 * 8)).substr(0, size);
}

std::string NoteFields::text() {
  std::string clean(raw_text());
  detail::repair_utf8(clean);
  return clean;
}

std::vector<std::uint64_t> NoteFields::array() {
  std::vector<std::uint64_t> words;
  for (NoteFields items(raw_text()); items.has_more();) words.push_back(items.word());
  return words;
}

bool BoxNotes::try_copy(std::uint64_t address, std::uint64_t retirements, Copy& copy) {
  copy.kind = box::NoteKind{image_.word(address + offsetof(box::Note, kind))};
  copy.word = image_.word(address + offsetof(box::Note, word));
  const std::uint64_t first = address + offsetof(box::Note, editions);
  const std::array editions{first, first + sizeof(box::Edition)};
  const auto numbers = [&] { return std::array{image_.word(editions[0]), image_.word(editions[1])}; };
  const std::array before = numbers();
  std::uint64_t chosen = 0;
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < editions.size(); ++i) {
    if (before[i] <= number || image_.word(editions[i] + offsetof(box::Edition, retirement)) > retirements) continue;
    chosen = editions[i];
    number = before[i];
  }
  if (number == copy.edition) return numbers() == before;
  std::string bytes;
  try {
    if (number != 0) {
      bytes = image_.bytes(image_.word(chosen + offsetof(box::Edition, address)),
                           image_.word(chosen + offsetof(box::Edition, bytes)));
    }
  } catch (const BadBox&) {
    if (numbers() == before) throw;
  }
  if (numbers() != before) return false;
  copy.edition = number;
  copy.bytes = std::move(bytes);
  return true;
}

void BoxNotes::refresh() {
  for (int passes = 0;; ++passes) {
    if (passes == max_passes)
      throw BadBox("Its process starts and ends threads faster than the black box can be read.");
    image_.start_pass();
    const std::uint64_t retirements = image_.header().retirements;
    bool is_whole = true;
    for (std::uint64_t next = image_.header().newest_note; next != 0; next = image_.word(next)) {
      // A series that keeps being removed and made again needs only itself read again.
      constexpr int max_attempts = 4;
      bool is_copied = false;
      for (int tries = 0; tries < max_attempts && !is_copied; ++tries)
        is_copied = try_copy(next, retirements, notes_[next]);
      is_whole = is_whole && is_copied;
    }
    if (is_whole && image_.header().retirements == retirements) break;
  }
  for_each(box::NoteKind::layout, [&](NoteFields fields, std::uint64_t /*word*/) {
    while (fields.has_more()) {
      std::string name = fields.text();
      layout_[std::move(name)] = fields.word();
    }
  });
}

std::uint64_t BoxNotes::layout(std::string_view name) const {
  const auto found = layout_.find(name);
  if (found == layout_.end()) box_is_damaged("its layout lacks " + std::string(name));
  return found->second;
}

}  // namespace observatory::cli
