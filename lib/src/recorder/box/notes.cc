#include "recorder/box/notes.h"

#include <cstring>
#include <mutex>
#include <new>

#include "base/locks.h"

namespace observatory::detail::box {
namespace {

// The empty notes of threads that have exited, linked by their `word`. Under the cells lock.
constinit Note* spare_thread_notes = nullptr;

template <class T>
T* pointer_in(const Word& word) noexcept {
  return reinterpret_cast<T*>(word.load());
}

void spare(Note& note) noexcept {
  note.word = reinterpret_cast<std::uintptr_t>(std::exchange(spare_thread_notes, &note));
}

Note* make_note(NoteKind kind) noexcept {
  if (kind == NoteKind::thread && spare_thread_notes != nullptr) {
    return std::exchange(spare_thread_notes, pointer_in<Note>(spare_thread_notes->word));
  }
  void* block = take_block(sizeof(Note));
  if (block == nullptr) return nullptr;
  Note* note = new (block) Note{header->newest_note.load(), static_cast<std::uint64_t>(kind), 0, {}};
  header->newest_note = reinterpret_cast<std::uintptr_t>(note);
  return note;
}

}  // namespace

Fields& Fields::word(std::uint64_t value) noexcept {
  if (out_ != nullptr) std::memcpy(out_ + bytes_, &value, sizeof value);
  bytes_ += sizeof value;
  return *this;
}

Fields& Fields::text(std::string_view value) noexcept {
  word(value.size());
  if (out_ != nullptr) value.copy(out_ + bytes_, value.size());
  bytes_ += (value.size() + 7) / 8 * 8;
  return *this;
}

void write_note(Note*& note, NoteKind kind, Counts counts, const void* context,
                void (*fill)(const void* context, Fields& fields)) noexcept {
  const std::lock_guard lock(locks->cells);
  if (note == nullptr) note = make_note(kind);
  if (note == nullptr) return;
  Fields measured(nullptr);
  fill(context, measured);
  const std::size_t newer = note->editions[1].number > note->editions[0].number ? 1 : 0;
  Edition& edition = note->editions[1 - newer];
  // An exchange, which no later store overtakes. It pairs with the second load of the number by a reader.
  edition.number.exchange(0);
  char* block = pointer_in<char>(edition.address);
  if (measured.bytes() > (block == nullptr ? 0 : room_in_block(block))) {
    char* larger = static_cast<char*>(take_block(measured.bytes()));
    if (larger == nullptr) return;
    if (block != nullptr) give_block(block);
    edition.address = reinterpret_cast<std::uintptr_t>(block = larger);
  }
  Fields fields(block);
  fill(context, fields);
  edition.bytes.store(fields.bytes(), std::memory_order_relaxed);
  edition.retirement.store(counts == Counts::at_once ? 0 : header->retirements + 1, std::memory_order_relaxed);
  edition.number = note->editions[newer].number + 1;
}

void commit_retirement(Note*& thread) noexcept {
  if (header == nullptr) return;
  empty_note(thread, NoteKind::thread, Counts::with_retirement);
  const std::lock_guard lock(locks->cells);
  ++header->retirements;
  if (thread != nullptr) spare(*std::exchange(thread, nullptr));
}

void write_layout(std::atomic<bool>& is_written,
                  std::initializer_list<std::pair<std::string_view, std::size_t>> numbers) noexcept {
  if (header == nullptr || is_written) return;
  Note* note = nullptr;
  write_note(note, NoteKind::layout, [&](Fields& fields) {
    for (const auto& [name, number] : numbers) fields.text(name).word(number);
  });
  is_written = true;
}

void forget_parents_notes() noexcept {
  spare_thread_notes = nullptr;
  for (Note* note = pointer_in<Note>(header->newest_note); note != nullptr; note = pointer_in<Note>(note->older)) {
    const NoteKind kind{note->kind.load()};
    note->word = 0;
    if (kind == NoteKind::thread) spare(*note);
    if (kind == NoteKind::thread || kind == NoteKind::baseline || kind == NoteKind::retired_path ||
        kind == NoteKind::retired_series) {
      for (Edition& edition : note->editions) edition.number = 0;
    }
  }
}

}  // namespace observatory::detail::box
